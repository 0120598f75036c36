package io.github.distlock.internal.redis;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.redisson.RedisErrors;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Watches the server behind an address that may turn to a promoted replica. There is nobody to ask, so it reconnects.
 *
 * <p>Invariant: a server that has lost a loaded replica, or that another has succeeded, is trusted again only through a
 * connection that was opened after a pause.
 */
final class AddressWatch implements MasterWatch {
    /** The time that a load balancer or a name gets to turn to a promoted replica. */
    private static final long PAUSE = SECONDS.toNanos(1);

    /** For how long connections are still replaced after a replica has left, in case the address turns late. */
    private static final long LATE_TURN = SECONDS.toNanos(60);

    private final Master master;
    private final Scheduler clock;
    private @Nullable Replication trusted;
    private @Nullable Replication doubted;
    private long doubtedSince;
    private long turnedAt;

    AddressWatch(Master master, Scheduler clock) {
        this.master = master;
        this.clock = clock;
    }

    @Override
    public void foundTooFewReplicas() {
        master.replaceConnectionsBefore(clock.now() - PAUSE);
    }

    @Override
    public synchronized CompletableFuture<Boolean> vouch(Replication seen, long connectedAt) {
        long now = clock.now();
        Replication last = trusted;
        if (last == null) {
            turnedAt = now;
            trustAfterAChange(seen, seen.departures() != 0, now);
            return completedFuture(true);
        }
        if (seen.isOlderThan(last)) {
            return completedFuture(seen.continues(last));
        }
        if (seen.continues(last)) {
            trusted = seen;
            doubted = null;
            return completedFuture(true);
        }
        boolean sameServer = seen.id().equals(last.id());
        boolean lostOne = sameServer && seen.loaded() < last.loaded();
        if (lostOne && (doubted == null || seen.loaded() < doubted.loaded())) {
            doubted = seen;
            doubtedSince = now;
        }
        // The old master is trusted again only if the address has turned back to it.
        long pauseEnd = PAUSE + (sameServer ? doubtedSince : turnedAt);
        if ((lostOne || last.succeeds(seen)) && connectedAt < pauseEnd) {
            if (now >= pauseEnd || !sameServer) {
                master.replaceConnectionsBefore(Math.min(now, pauseEnd));
            }
            return failedFuture(RedisErrors.of(
                    "a replica has left " + master + " and may have been promoted, so writes pause for a second"));
        }
        if (seen.succeeds(last) || last.succeeds(seen)) {
            turnedAt = now;
            master.replaceConnectionsBefore(connectedAt);
        }
        trustAfterAChange(seen, sameServer || seen.departures() != 0, now);
        return completedFuture(false);
    }

    /** A replica that came and went unseen brings no pause, since a backup with {@code redis-cli --rdb} looks the same. */
    private void trustAfterAChange(Replication seen, boolean someHaveLeft, long now) {
        if (someHaveLeft) {
            master.replaceConnectionsBefore(now);
        }
        master.keepReconnectingUntil(someHaveLeft ? now + LATE_TURN : now);
        trusted = seen;
        doubted = null;
    }
}
