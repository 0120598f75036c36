package io.github.distlock.internal.lock.caller;

import io.github.distlock.internal.lock.engine.Holder;
import io.github.distlock.internal.lock.engine.LockEngine;
import io.github.distlock.internal.lock.store.LockId;
import java.util.function.IntPredicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The synchronous locked calls that are running on this thread, innermost first.
 *
 * <p>A thread can run someone else's task in the middle of such a call. A fork-join pool lends it one while it joins a future, and
 * a future runs all its callbacks on whichever thread ends or joins it. Only the stack tells such a task from the call's own code.
 *
 * @param engine two applications in one JVM must not re-enter each other's locks
 */
record RunningCalls(
        LockEngine engine, LockedCall call, @Nullable RunningCalls outer) {

    private static final ThreadLocal<@Nullable RunningCalls> CURRENT = new ThreadLocal<>();

    static <T extends @Nullable Object> T run(LockEngine engine, LockedCall call, Supplier<T> body) {
        RunningCalls outer = CURRENT.get();
        CURRENT.set(new RunningCalls(engine, call, outer));
        try {
            return call.run(body);
        } finally {
            CURRENT.set(outer);
        }
    }

    /** The holder through which the present task has the key, if it has. */
    static @Nullable Holder ownHolder(LockEngine engine, LockId id) {
        return find(engine, id, RunningCalls::areOwn);
    }

    /** Whether the key cannot become free while this thread waits for it. */
    static boolean blocks(LockEngine engine, LockId id) {
        Holder holder = find(engine, id, depth -> true);
        return holder != null && holder.isHeld() && !holder.request().shared();
    }

    private static @Nullable Holder find(LockEngine engine, LockId id, IntPredicate atDepth) {
        int depth = 1;
        for (RunningCalls each = CURRENT.get(); each != null; each = each.outer, depth++) {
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
                                .filter(frame -> is(frame, RunningCalls.class.getName(), "run"))
                                .limit(calls)
                                .count())
                == calls;
    }

    private static boolean is(StackWalker.StackFrame frame, String type, String method) {
        return frame.getClassName().equals(type) && frame.getMethodName().equals(method);
    }
}
