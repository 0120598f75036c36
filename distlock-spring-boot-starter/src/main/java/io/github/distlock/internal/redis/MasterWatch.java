package io.github.distlock.internal.redis;

import static java.util.Objects.requireNonNull;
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
 * Notices when a server may have stopped being the master. In a planned failover the old master goes on taking writes,
 * and its other replicas go on confirming them. Its only sign is that the promoted replica has left.
 *
 * <p>Invariant: a state that does not continue {@code trusted} replaces it only on the arbiter's word, asked for after that
 * state was seen. With no arbiter it takes a connection that was opened after a pause, or a server with another history.
 */
final class MasterWatch {
    /** The time that a load balancer or a name gets to turn to a promoted replica. */
    private static final long PAUSE = SECONDS.toNanos(1);

    /** For how long after a pause connections are still replaced, in case it turns late. */
    private static final long LATE_TURN = SECONDS.toNanos(60);

    /** How long the arbiter's refusal stands. */
    private static final long REFUSAL = MILLISECONDS.toNanos(100);

    private static final long ARBITER_TIMEOUT = SECONDS.toNanos(5);

    private final Master master;
    private final @Nullable Arbiter arbiter;
    private final Scheduler clock;
    private @Nullable Replication trusted;
    private @Nullable Replication doubted;
    private long doubtedSince;
    private long lookElsewhereUntil;
    private long turnedAt;
    private @Nullable Throwable refusal;
    private long refusedUntil;

    MasterWatch(Master master, @Nullable Arbiter arbiter, Scheduler clock) {
        this.master = master;
        this.arbiter = arbiter;
        this.clock = clock;
    }

    /** The statistics also show a replica that came and went between two checks. That is worth a question, but no pause. */
    boolean needsStats() {
        return arbiter != null;
    }

    /** Has connections replaced now and then, if their address could turn to another server. */
    void lookElsewhere() {
        if (arbiter == null) {
            master.replaceConnectionsBefore(clock.now() - PAUSE);
        }
    }

    /**
     * Fails unless the server can be taken for the master. Gives true if no replica has left since the last check.
     *
     * @param connectedAt when the connection that showed this state was opened
     */
    CompletableFuture<Boolean> vouch(Replication seen, long connectedAt) {
        long now = clock.now();
        long doubtedFor;
        synchronized (this) {
            if (trusted != null && seen.id().equals(trusted.id()) && seen.offset() < trusted.offset()) {
                // Another connection's answer has overtaken this one.
                return completedFuture(seen.continues(trusted));
            }
            if (trusted == null ? needsNoWord(seen) : seen.continues(trusted)) {
                if (now < lookElsewhereUntil) {
                    lookElsewhere();
                }
                trust(seen);
                return completedFuture(true);
            }
            if (doubted == null || !seen.continues(doubted)) {
                doubted = seen;
                doubtedSince = now;
            }
            if (arbiter == null) {
                return withNobodyToAsk(seen, requireNonNull(trusted), connectedAt, now);
            }
            if (refusal != null && now < refusedUntil) {
                return CompletableFuture.failedFuture(refusal);
            }
            doubtedFor = now - doubtedSince;
        }
        return ask(arbiter, seen, doubtedFor);
    }

    /** For the first state. An old master that has just been restarted has lost no replica either, but it has none. */
    private boolean needsNoWord(Replication seen) {
        return arbiter == null || (seen.departures() == 0 && seen.online() > 0);
    }

    private CompletableFuture<Boolean> ask(Arbiter asked, Replication seen, long doubtedFor) {
        CompletableFuture<?> word =
                completedFuture(seen).thenCompose(state -> asked.confirm(master.server(), state, doubtedFor));
        clock.after(
                Timer.REQUEST_TIMEOUT,
                ARBITER_TIMEOUT,
                () -> word.completeExceptionally(
                        RedisErrors.of("nobody has confirmed in time that " + master + " is the master")));
        return word.whenComplete((confirmed, failure) -> {
                    if (failure == null) {
                        trust(seen);
                    } else {
                        refuse(Futures.cause(failure));
                    }
                })
                .thenApply(confirmed -> false);
    }

    private CompletableFuture<Boolean> withNobodyToAsk(Replication seen, Replication last, long connectedAt, long now) {
        boolean sameServer = seen.id().equals(last.id());
        // The old master is trusted again only if the address has turned back to it.
        long pauseEnd = PAUSE + (sameServer ? doubtedSince : turnedAt);
        if ((sameServer || last.succeeds(seen)) && connectedAt < pauseEnd) {
            if (now >= pauseEnd || !sameServer) {
                master.replaceConnectionsBefore(Math.min(now, pauseEnd));
            }
            return CompletableFuture.failedFuture(RedisErrors.of(
                    "a replica has left " + master + " and may have been promoted, so writes pause for a second"));
        }
        if (seen.succeeds(last) || last.succeeds(seen)) {
            turnedAt = now;
            master.replaceConnectionsBefore(connectedAt);
        }
        lookElsewhereUntil = sameServer ? now + LATE_TURN : 0;
        trust(seen);
        return completedFuture(false);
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
