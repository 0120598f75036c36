package io.github.distlock.internal.lock.leader;

import io.github.distlock.internal.Futures;
import io.github.distlock.internal.lock.caller.BlockingLocks;
import io.github.distlock.internal.lock.engine.LockEngine;
import io.github.distlock.internal.lock.fence.FencingFactory;
import io.github.distlock.internal.lock.store.LockRequest;
import io.github.distlock.lock.LeaderElection;
import io.github.distlock.lock.Leadership;
import io.github.distlock.lock.LockHandle;
import io.github.distlock.lock.LockOptions;
import io.github.distlock.lock.LockType;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.springframework.context.SmartLifecycle;
import org.springframework.util.Assert;

/**
 * Keeps the application's candidates, which stand while it runs. It is in the last phase to start and the first to stop, so a
 * leader's work sees a whole application, and the next leader need not wait for the rest of a shutdown.
 */
public final class DefaultLeaderElection implements LeaderElection, SmartLifecycle {
    private static final Duration ROUND = Duration.ofMinutes(1);

    private final LockEngine engine;
    private final BlockingLocks locks;
    private final FencingFactory fencings;

    private final Set<Candidate> candidates = new LinkedHashSet<>();
    private volatile boolean running;

    public DefaultLeaderElection(LockEngine engine, BlockingLocks locks, FencingFactory fencings) {
        this.engine = engine;
        this.locks = locks;
        this.fencings = fencings;
    }

    @Override
    public synchronized Leadership lead(LockOptions options, Consumer<LockHandle> work) {
        Assert.notNull(work, "The leader's work must not be null");
        Assert.isTrue(
                options.getType() != LockType.READ,
                "A READ lock would make every instance the leader. Use another type");
        LockRequest request = engine.request(options.waitTime(ROUND), "leader");
        LeaderThread thread = new LeaderThread(request, locks, fencings.ofTemplate(request), work);
        Candidate candidate = new Candidate(engine, request, thread);
        candidates.add(candidate);
        if (running) {
            candidate.stand();
        }
        return new Leadership() {
            @Override
            public boolean isLeader() {
                return candidate.isLeader();
            }

            @Override
            public void close() {
                CompletableFuture<Void> ended = withdraw(candidate);
                // A shutdown gives the work its time already, as it does any holder.
                if (running && !thread.isCurrent()) {
                    Futures.awaitAtMost(ended, engine.properties().shutdownTimeout());
                }
            }
        };
    }

    @Override
    public synchronized void start() {
        running = true;
        candidates.forEach(Candidate::stand);
    }

    @Override
    public synchronized void stop() {
        running = false;
        candidates.forEach(Candidate::standDown);
    }

    @Override
    public boolean isRunning() {
        return running;
    }

    private synchronized CompletableFuture<Void> withdraw(Candidate candidate) {
        candidates.remove(candidate);
        return candidate.standDown();
    }
}
