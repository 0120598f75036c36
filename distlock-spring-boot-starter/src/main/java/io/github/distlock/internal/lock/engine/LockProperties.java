package io.github.distlock.internal.lock.engine;

import static java.util.Objects.requireNonNullElse;

import io.github.distlock.internal.Durations;
import io.github.distlock.internal.SetupException;
import io.github.distlock.internal.lock.store.LockRequest;
import io.github.distlock.lock.LockOptions;
import io.github.distlock.lock.LockType;
import java.time.Duration;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.util.Assert;

/**
 * Locks.
 *
 * @param store The store of locks that name none: redis, redlock or zookeeper.
 * @param keyPrefix What comes before each key in its stored name.
 * @param waitTime How long a call waits for a lock.
 * @param watchdogTimeout The lease of a renewed lock, which is renewed every third of it.
 * @param attemptTimeout How long one request to the store may take.
 * @param handoffWindow The least time after a grant for which it may be handed to local waiters. 0 turns that off.
 * @param shutdownTimeout How long holders get to finish at shutdown.
 * @param minReplicas How many replicas must have a write before it counts. Without it, all that are connected.
 * @param warnAfter How long a lock may be held before one warning shows its holder's stack. Off unless it is set.
 */
@ConfigurationProperties("distlock.lock")
public record LockProperties(
        @DefaultValue("redis") String store,
        @DefaultValue("lock:") String keyPrefix,
        @DefaultValue("3s") Duration waitTime,
        @DefaultValue("30s") Duration watchdogTimeout,
        @DefaultValue("1s") Duration attemptTimeout,
        @DefaultValue("20ms") Duration handoffWindow,
        @DefaultValue("10s") Duration shutdownTimeout,
        @Nullable Integer minReplicas,
        @Nullable Duration warnAfter) {
    public LockProperties {
        store = store.strip().toLowerCase(Locale.ROOT);
        keyPrefix = keyPrefix.strip();
        Durations.positive("distlock.lock.attempt-timeout", attemptTimeout);
        SetupException.unlessAtLeast("distlock.lock.watchdog-timeout", watchdogTimeout.toMillis(), 100, "100ms");
        SetupException.unlessAtLeast("distlock.lock.min-replicas", requireNonNullElse(minReplicas, 0), 0, "0");
    }

    /** The options, with these settings where they say nothing. {@link LockNames} completes the stored names. */
    LockRequest fillIn(LockOptions options, String method) {
        Duration lease = options.getLeaseTime();
        Assert.isTrue(
                options.getPermits() == 1 || options.getType() == LockType.EXCLUSIVE,
                () -> "permits cannot be combined with type " + options.getType());
        Assert.isTrue(
                lease == null || lease.compareTo(options.getMinHoldTime()) >= 0,
                "minHoldTime cannot be longer than leaseTime");
        return new LockRequest(
                method,
                requireNonNullElse(options.getStore(), store),
                options.getKeys(),
                keyPrefix::concat,
                options.getType(),
                options.getPermits(),
                requireNonNullElse(options.getWaitTime(), waitTime).toNanos(),
                requireNonNullElse(lease, watchdogTimeout).toNanos(),
                lease == null,
                options.getMinHoldTime().toNanos(),
                options.isFenced() && options.getType() != LockType.READ && options.getPermits() == 1,
                false);
    }
}
