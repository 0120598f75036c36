package io.github.distlock.internal.redis;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.github.distlock.internal.Futures;
import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.Timer;
import io.github.distlock.internal.redisson.RedisErrors;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Watches a master that the sentinels or a cluster can speak for.
 *
 * <p>Invariant: a state that does not continue {@code trusted} replaces it only on the arbiter's word, asked for after that
 * state was seen.
 */
final class ArbiterWatch implements MasterWatch {
    /** How long the arbiter's refusal stands. */
    private static final long REFUSAL = MILLISECONDS.toNanos(100);

    private static final long ARBITER_TIMEOUT = SECONDS.toNanos(5);

    private final Master master;
    private final Arbiter arbiter;
    private final Scheduler clock;
    private @Nullable Replication trusted;
    private @Nullable Replication doubted;
    private long doubtedSince;
    private @Nullable Throwable refusal;
    private long refusedUntil;

    ArbiterWatch(Master master, Arbiter arbiter, Scheduler clock) {
        this.master = master;
        this.arbiter = arbiter;
        this.clock = clock;
    }

    @Override
    public CompletableFuture<Boolean> vouch(Replication seen, long connectedAt) {
        long now = clock.now();
        long doubtedFor;
        synchronized (this) {
            if (trusted != null && seen.isOlderThan(trusted)) {
                return completedFuture(seen.continues(trusted));
            }
            if (trusted == null ? needsNoWord(seen) : seen.continues(trusted)) {
                trust(seen);
                return completedFuture(true);
            }
            if (doubted == null || !seen.continues(doubted)) {
                doubted = seen;
                doubtedSince = now;
            }
            if (refusal != null && now < refusedUntil) {
                return CompletableFuture.failedFuture(refusal);
            }
            doubtedFor = now - doubtedSince;
        }
        return ask(seen, doubtedFor);
    }

    /** For the first state. An old master that has just been restarted has lost no replica either, but it has none. */
    private static boolean needsNoWord(Replication seen) {
        return seen.departures() == 0 && seen.online() > 0;
    }

    private CompletableFuture<Boolean> ask(Replication seen, long doubtedFor) {
        CompletableFuture<?> word =
                completedFuture(seen).thenCompose(state -> arbiter.confirm(master.server(), state, doubtedFor));
        String late = "nobody has confirmed in time that " + master + " is the master";
        clock.after(Timer.REQUEST_TIMEOUT, ARBITER_TIMEOUT, () -> word.completeExceptionally(RedisErrors.of(late)));
        return word.whenComplete((confirmed, failure) -> {
                    if (failure == null) {
                        trust(seen);
                    } else {
                        refuse(Futures.cause(failure));
                    }
                })
                .thenApply(confirmed -> false);
    }

    private synchronized void trust(Replication seen) {
        trusted = seen;
        doubted = null;
    }

    private synchronized void refuse(Throwable reason) {
        refusal = reason;
        refusedUntil = clock.now() + REFUSAL;
    }
}
