package io.github.distlock.internal.lock.store;

import io.github.distlock.internal.LogText;
import io.github.distlock.lock.LockType;
import java.util.List;
import java.util.function.UnaryOperator;
import org.springframework.util.StringUtils;

/**
 * Lock options with the defaults filled in. Spans of time are in nanoseconds.
 *
 * @param method who asks, for logs and metrics
 * @param storedNames gives each key's name in the store, the same on any thread
 * @param takesHeadStart whether the call may become a holder while the one before it commits
 */
public record LockRequest(
        String method,
        String store,
        List<String> keys,
        UnaryOperator<String> storedNames,
        LockType type,
        int permits,
        long waitTime,
        long lease,
        boolean renewed,
        long minHold,
        boolean fenced,
        boolean takesHeadStart) {

    public LockRequest withKeys(List<String> keys, UnaryOperator<String> storedNames) {
        return new LockRequest(
                method,
                store,
                keys,
                storedNames,
                type,
                permits,
                waitTime,
                lease,
                renewed,
                minHold,
                fenced,
                takesHeadStart);
    }

    public LockRequest withNoWait() {
        return new LockRequest(
                method, store, keys, storedNames, type, permits, 0, lease, renewed, minHold, fenced, takesHeadStart);
    }

    public LockRequest withHeadStart() {
        return new LockRequest(
                method,
                store,
                keys,
                storedNames,
                type,
                permits,
                waitTime,
                lease,
                renewed,
                minHold,
                fenced,
                allowsHandOff());
    }

    public LockId idOf(String key) {
        return new LockId(store, key, storedNames.apply(key));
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
    public boolean queuesLocally() {
        return type == LockType.EXCLUSIVE;
    }

    public boolean allowsHandOff() {
        return type == LockType.EXCLUSIVE && permits == 1 && renewed && minHold == 0 && keys.size() == 1;
    }

    public String describe() {
        return LogText.oneLine(StringUtils.truncate(keys.size() == 1 ? "'" + keys.get(0) + "'" : keys.toString(), 200));
    }
}
