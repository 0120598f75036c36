package io.github.distlock.internal.lock;

import static java.util.Objects.requireNonNullElse;

import io.github.distlock.lock.LockOptions;
import io.github.distlock.lock.LockType;
import java.time.Duration;
import java.util.List;
import org.springframework.util.Assert;
import org.springframework.util.StringUtils;

/**
 * Lock options with the defaults filled in. Spans of time are in nanoseconds.
 *
 * @param method who asks, for logs and metrics
 */
public record LockRequest(
        String method,
        String store,
        List<String> keys,
        LockType type,
        int permits,
        long waitTime,
        long lease,
        boolean renewed,
        long minHold) {

    public static LockRequest of(LockOptions options, LockSettings settings, String method) {
        Duration lease = options.getLeaseTime();
        Assert.isTrue(
                options.getPermits() == 1 || options.getType() == LockType.EXCLUSIVE,
                () -> "permits cannot be combined with type " + options.getType());
        Assert.isTrue(
                lease == null || lease.compareTo(options.getMinHoldTime()) >= 0,
                "minHoldTime cannot be longer than leaseTime");
        return new LockRequest(
                method,
                requireNonNullElse(options.getStore(), settings.store()),
                options.getKeys(),
                options.getType(),
                options.getPermits(),
                requireNonNullElse(options.getWaitTime(), settings.waitTime()).toNanos(),
                requireNonNullElse(lease, settings.watchdogTimeout()).toNanos(),
                lease == null,
                options.getMinHoldTime().toNanos());
    }

    LockRequest withKeys(List<String> keys) {
        return new LockRequest(method, store, keys, type, permits, waitTime, lease, renewed, minHold);
    }

    /** Whether others may hold the key at the same time. */
    public boolean shared() {
        return type == LockType.READ || permits > 1;
    }

    /** The first lease covers the minimum hold, so that a crash does not cut that short. */
    public long firstLease() {
        return Math.max(lease, minHold);
    }

    /** The other types keep their order in the store, so each of their waiters must be known there. */
    boolean queuesLocally() {
        return type == LockType.EXCLUSIVE;
    }

    boolean allowsHandOff() {
        return type == LockType.EXCLUSIVE && permits == 1 && renewed && minHold == 0 && keys.size() == 1;
    }

    String describe() {
        return StringUtils.truncate(keys.size() == 1 ? "'" + keys.get(0) + "'" : keys.toString(), 200);
    }
}
