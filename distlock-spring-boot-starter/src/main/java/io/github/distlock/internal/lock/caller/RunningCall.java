package io.github.distlock.internal.lock.caller;

import io.github.distlock.internal.CallScope;
import io.github.distlock.internal.lock.engine.Holder;
import io.github.distlock.internal.lock.engine.LockEngine;
import io.github.distlock.internal.lock.store.LockId;
import java.util.function.IntPredicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A synchronous locked call that is running on this thread, and whose keys the thread may re-enter.
 *
 * <p>A thread can run someone else's task in the middle of such a call. A fork-join pool lends it one while it joins a future, and
 * a future runs all its callbacks on whichever thread ends or joins it. Only the stack tells such a task from the call's own code.
 *
 * @param engine two applications in one JVM must not re-enter each other's locks
 */
record RunningCall(LockEngine engine, LockedCall call) {
    static <T extends @Nullable Object> T run(LockEngine engine, LockedCall call, Supplier<T> body) {
        return CallScope.call(new RunningCall(engine, call), () -> call.run(body));
    }

    static boolean exists() {
        return !CallScope.all(RunningCall.class).isEmpty();
    }

    /** The holder through which the present task has the key, if it has. */
    static @Nullable Holder ownHolder(LockEngine engine, LockId id) {
        return find(engine, id, RunningCall::areOwn);
    }

    /** Whether the key cannot become free while this thread waits for it. */
    static boolean blocks(LockEngine engine, LockId id) {
        Holder holder = find(engine, id, depth -> true);
        return holder != null && holder.isHeld() && !holder.request().shared();
    }

    private static @Nullable Holder find(LockEngine engine, LockId id, IntPredicate atDepth) {
        int depth = 0;
        for (RunningCall each : CallScope.all(RunningCall.class)) {
            depth++;
            Holder holder = each.call.handle().holderOf(id.key());
            if (holder != null && each.engine == engine && holder.id().equals(id)) {
                return atDepth.test(depth) ? holder : null;
            }
        }
        return null;
    }

    /** Whether the innermost so many calls were all made by the present task. */
    private static boolean areOwn(int calls) {
        return StackWalker.getInstance()
                        .walk(frames -> frames.takeWhile(
                                        frame -> !is(frame, "java.util.concurrent.ForkJoinTask", "doExec")
                                                && !is(frame, "java.util.concurrent.CompletableFuture", "postComplete"))
                                .filter(frame -> is(frame, RunningCall.class.getName(), "run"))
                                .limit(calls)
                                .count())
                == calls;
    }

    private static boolean is(StackWalker.StackFrame frame, String type, String method) {
        return frame.getClassName().equals(type) && frame.getMethodName().equals(method);
    }
}
