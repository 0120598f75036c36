package io.github.distlock.internal.lock.caller;

import io.github.distlock.internal.lock.engine.DefaultLockHandle;
import io.github.distlock.internal.lock.transaction.Scope;
import io.github.distlock.lock.CoroutineLockContext;
import io.github.distlock.lock.LockHandle;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import kotlin.Unit;
import kotlin.coroutines.AbstractCoroutineContextElement;
import kotlin.coroutines.CoroutineContext;
import kotlinx.coroutines.Job;
import kotlinx.coroutines.ThreadContextElement;
import kotlinx.coroutines.reactor.ReactorContext;
import reactor.util.context.ContextView;

/**
 * One call's lock, in the context of the coroutines that do its work. Whenever one of them is about to run on a thread, that thread's
 * transactions check the lock. A cancel only asks a coroutine to stop, so it counts as running until it has completed.
 */
final class CoroutineLock extends AbstractCoroutineContextElement implements ThreadContextElement<Runnable> {

    private final DefaultLockHandle handle;
    private final ReactiveLocks.Running running;
    private final Set<Job> live = ConcurrentHashMap.newKeySet();

    /** Each has a key of its own, so that an inner lock does not replace an outer one. */
    private CoroutineLock(DefaultLockHandle handle, ReactiveLocks.Running running) {
        super(new CoroutineContext.Key<CoroutineLock>() {});
        this.handle = handle;
        this.running = running;
    }

    /** All that a coroutine gets from the Reactor context of a locked subscription. */
    static CoroutineContext of(ContextView locked) {
        DefaultLockHandle handle = (DefaultLockHandle) locked.get(LockHandle.class);
        return CoroutineLockContext.of(handle)
                .plus(new CoroutineLock(handle, locked.get(ReactiveLocks.Running.class)))
                .plus(new ReactorContext(locked));
    }

    @Override
    public Runnable updateThreadContext(CoroutineContext context) {
        Job job = context.get(Job.Key);
        if (job != null && live.add(job) && running.enter()) {
            job.invokeOnCompletion(cause -> {
                live.remove(job);
                running.leave();
                return Unit.INSTANCE;
            });
        }
        return Scope.enter(handle);
    }

    @Override
    public void restoreThreadContext(CoroutineContext context, Runnable undo) {
        undo.run();
    }
}
