package io.github.distlock.internal.lock;

import io.github.distlock.DistlockException;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One owner's tenure of a lease. Each handle that relies on it counts once, and it ends with the last. */
final class Hold {

    final Lease lease;
    final LockRequest request;
    final String thread;
    final long token;
    final long since;

    private final AtomicInteger handles = new AtomicInteger(1);
    private volatile long keepUntil;

    Hold(Lease lease, Waiter waiter, long token, long since) {
        this.lease = lease;
        this.request = waiter.request;
        this.thread = waiter.thread;
        this.token = token;
        this.since = since;
    }

    /** False if the hold has just ended, as when a transaction completes on another thread. */
    private boolean enter() {
        return handles.getAndUpdate(count -> count == 0 ? 0 : count + 1) > 0;
    }

    /** The holds among those that the caller has which the request can share, each entered, by key. */
    static Map<String, Hold> enterAll(LockRequest request, Function<String, @Nullable Hold> own) {
        Map<String, Hold> entered = new HashMap<>();
        for (String key : request.keys()) {
            Hold hold = own.apply(key);
            if (hold == null || hold.handles.get() == 0) {
                continue;
            }
            LockRequest outer = hold.request;
            if (outer.shared() && (outer.type() != request.type() || outer.permits() != request.permits())) {
                throw new DistlockException("This caller shares '" + key + "' (" + outer.type() + ", permits "
                        + outer.permits() + ") and cannot also take it as " + request.type() + ", permits "
                        + request.permits() + ": it would wait for itself. Take the stronger lock first");
            }
            entered.put(key, hold);
        }
        entered.values().removeIf(hold -> !hold.enter());
        return entered;
    }

    /** The lease alone does not tell, since it may have been handed on. */
    boolean isLive() {
        return handles.get() > 0 && lease.isHeld();
    }

    /** True for the last handle to leave. */
    boolean leave() {
        return handles.decrementAndGet() == 0;
    }

    void keepFor(long minHold) {
        keepUntil = Math.max(keepUntil, since + minHold);
    }

    /** What is left of the minimum hold. */
    long keep(long now) {
        return Math.max(0, keepUntil - now);
    }
}
