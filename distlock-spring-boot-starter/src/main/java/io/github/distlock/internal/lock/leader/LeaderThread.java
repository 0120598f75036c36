package io.github.distlock.internal.lock.leader;

import io.github.distlock.internal.LogText;
import io.github.distlock.internal.lock.caller.BlockingLocks;
import io.github.distlock.internal.lock.caller.LockedCall;
import io.github.distlock.internal.lock.engine.DefaultLockHandle;
import io.github.distlock.internal.lock.fence.Fencing;
import io.github.distlock.internal.lock.store.LockRequest;
import io.github.distlock.lock.LockHandle;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.core.log.LogAccessor;

/** Runs each term of a leader on a new thread, as a blocking call under its lock. */
final class LeaderThread implements Candidate.Term {
    private static final LogAccessor log = new LogAccessor(LeaderThread.class);

    private final LockRequest request;
    private final BlockingLocks locks;
    private final Fencing fencing;
    private final Consumer<LockHandle> work;
    private final ClassLoader loader = Thread.currentThread().getContextClassLoader();
    private volatile @Nullable Thread thread;

    LeaderThread(LockRequest request, BlockingLocks locks, Fencing fencing, Consumer<LockHandle> work) {
        this.request = request;
        this.locks = locks;
        this.fencing = fencing;
        this.work = work;
    }

    @Override
    public Runnable start(LockedCall call, Runnable returned) {
        Thread term = new Thread(
                () -> {
                    try {
                        run(call);
                    } finally {
                        returned.run();
                    }
                },
                "distlock-leader-" + LogText.oneLine(request.keys().get(0)));
        term.setDaemon(true);
        term.setContextClassLoader(loader);
        thread = term;
        term.start();
        return term::interrupt;
    }

    boolean isCurrent() {
        return Thread.currentThread().equals(thread);
    }

    private void run(LockedCall call) {
        log.info("This instance now leads " + request.describe());
        DefaultLockHandle handle = call.begin();
        try {
            locks.run(call, () -> {
                fencing.begin(handle, List.of());
                work.accept(handle);
                return true;
            });
        } catch (Throwable failure) {
            // Work that is told to stop often ends in an exception, which is no fault.
            if (!Thread.currentThread().isInterrupted()
                    && !(NestedExceptionUtils.getMostSpecificCause(failure) instanceof InterruptedException)) {
                log.error(failure, "The work of the leader of " + request.describe() + " failed");
            }
        }
        log.info("This instance no longer leads " + request.describe());
    }
}
