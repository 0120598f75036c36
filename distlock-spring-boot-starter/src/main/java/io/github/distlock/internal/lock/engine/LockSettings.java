package io.github.distlock.internal.lock.engine;

import static java.util.Objects.requireNonNullElse;

import io.github.distlock.internal.lock.store.LockRequest;
import io.github.distlock.lock.LockOptions;
import io.github.distlock.lock.LockType;
import java.time.Duration;
import org.springframework.util.Assert;

/**
 * The settings under {@code distlock.lock}.
 *
 * @param warnAfter zero for never
 */
public record LockSettings(
        String store,
        String keyPrefix,
        Duration waitTime,
        Duration watchdogTimeout,
        Duration attemptTimeout,
        Duration handoffWindow,
        Duration warnAfter) {

    /** The options, with these settings where they say nothing. */
    LockRequest fillIn(LockOptions options, String method) {
        Duration lease = options.getLeaseTime();
        Assert.isTrue(
                options.getPermits() == 1 || options.getType() == LockType.EXCLUSIVE,
                () -> "permits cannot be combined with type " + options.getType());
        Assert.isTrue(
                lease == null || lease.compareTo(options.getMinHoldTime()) >= 0,
                "minHoldTime cannot be longer than leaseTime");
        Assert.isTrue(
                !options.isFenced() || (options.getType() != LockType.READ && options.getPermits() == 1),
                "fenced needs a fencing token, and a lock with several holders (READ, or permits) has none");
        return new LockRequest(
                method,
                requireNonNullElse(options.getStore(), store),
                keyPrefix,
                options.getKeys(),
                options.getType(),
                options.getPermits(),
                requireNonNullElse(options.getWaitTime(), waitTime).toNanos(),
                requireNonNullElse(lease, watchdogTimeout).toNanos(),
                lease == null,
                options.getMinHoldTime().toNanos(),
                options.isFenced());
    }
}
