package io.github.distlock.internal.lock.caller;

import io.github.distlock.internal.CoroutineCallScope;
import io.github.distlock.lock.LockHandle;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import kotlin.Unit;
import kotlin.coroutines.CoroutineContext;
import kotlinx.coroutines.Job;
import kotlinx.coroutines.reactor.ReactorContext;
import reactor.util.context.ContextView;

/**
 * One call's lock, in the context of the coroutines that do its work. Whenever one of them is about to run on a thread, that thread's
 * transactions check the lock. A cancel only asks a coroutine to stop, so it counts as running until it has completed.
 */
final class CoroutineLock extends CoroutineCallScope {
    private final ReactiveLocks.Running running;
    private final Set<Job> live = ConcurrentHashMap.newKeySet();

    private CoroutineLock(ContextView locked) {
        super(locked.get(LockHandle.class));
        this.running = locked.get(ReactiveLocks.Running.class);
    }

    /** All that a coroutine gets from the Reactor context of a locked subscription. */
    static CoroutineContext of(ContextView locked) {
        return new CoroutineLock(locked).plus(new ReactorContext(locked));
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
        return super.updateThreadContext(context);
    }
}
