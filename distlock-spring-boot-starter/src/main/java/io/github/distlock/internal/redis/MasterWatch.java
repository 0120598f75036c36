package io.github.distlock.internal.redis;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.redisson.RedisErrors;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Notices when a server may have stopped being the master. In a planned failover the old master goes on taking writes,
 * and its other replicas go on confirming them. Its only sign is that the promoted replica has left.
 *
 * <p>Invariant: a state that does not continue {@code trusted} replaces it only on the arbiter's word, asked for after that
 * state was seen. With no arbiter it takes a connection that was opened after a pause, or a server with another history.
 */
final class MasterWatch {
    /** The time that a load balancer or a name gets to turn to a promoted replica. */
    private static final long PAUSE = SECONDS.toNanos(1);

    private final Master master;
    private final @Nullable Arbiter arbiter;
    private final Scheduler clock;
    private @Nullable Replication trusted;
    private @Nullable Replication doubted;
    private long doubtedSince;

    MasterWatch(Master master, @Nullable Arbiter arbiter, Scheduler clock) {
        this.master = master;
        this.arbiter = arbiter;
        this.clock = clock;
    }

    /** The statistics also show a replica that came and went between two checks. That is worth a question, but no pause. */
    boolean needsStats() {
        return arbiter != null;
    }

    /**
     * Fails unless the server can be taken for the master. Gives true if no replica has left since the last check.
     *
     * @param connectedAt when the connection that showed this state was opened
     */
    CompletableFuture<Boolean> vouch(Replication seen, long connectedAt) {
        long now = clock.now();
        long since;
        synchronized (this) {
            if (!seen.master() || (trusted != null && trusted.succeeds(seen))) {
                master.replaceConnectionsBefore(now);
                return CompletableFuture.failedFuture(RedisErrors.of(master + " is not the master"));
            }
            if (trusted != null && seen.id().equals(trusted.id()) && seen.offset() < trusted.offset()) {
                // Another connection's answer has overtaken this one.
                return completedFuture(seen.continues(trusted));
            }
            if (trusted == null ? seen.departures() == 0 : seen.continues(trusted)) {
                trusted = seen;
                doubted = null;
                return completedFuture(true);
            }
            if (doubted == null || !seen.continues(doubted)) {
                doubted = seen;
                doubtedSince = now;
            }
            since = doubtedSince;
            if (arbiter == null) {
                return withNobodyToAsk(seen, requireNonNull(trusted), connectedAt, now);
            }
        }
        return completedFuture(arbiter)
                .thenCompose(asked -> asked.confirm(master.server(), seen, now - since))
                .thenApply(confirmed -> trust(seen));
    }

    private CompletableFuture<Boolean> withNobodyToAsk(Replication seen, Replication last, long connectedAt, long now) {
        long pauseEnd = doubtedSince + PAUSE;
        if (seen.succeeds(last)) {
            master.replaceConnectionsBefore(connectedAt);
        }
        if (!seen.id().equals(last.id()) || connectedAt >= pauseEnd) {
            return completedFuture(trust(seen));
        }
        if (now >= pauseEnd) {
            master.replaceConnectionsBefore(pauseEnd);
        }
        return CompletableFuture.failedFuture(RedisErrors.of(
                "a replica has left " + master + " and may have been promoted, so writes pause for a second"));
    }

    private synchronized boolean trust(Replication seen) {
        trusted = seen;
        doubted = null;
        return false;
    }
}
