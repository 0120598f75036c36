package io.github.distlock.internal.lock;

import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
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
    private volatile @Nullable Map<LockId, Hold> reentrantIn;

    Hold(Lease lease, Waiter waiter, long token, long since) {
        this.lease = lease;
        this.request = waiter.request;
        this.thread = waiter.thread;
        this.token = token;
        this.since = since;
    }

    /** Lists the hold among a thread's own until it ends. */
    void makeReentrant(Map<LockId, Hold> ofThread) {
        reentrantIn = ofThread;
        ofThread.put(lease.id, this);
    }

    /** False if the hold has just ended, as when a transaction completes on another thread. */
    boolean enter() {
        return handles.getAndUpdate(count -> count == 0 ? 0 : count + 1) > 0;
    }

    /** The lease alone does not tell, since it may have been handed on. */
    boolean isLive() {
        return handles.get() > 0 && lease.isHeld();
    }

    /** True for the last handle to leave. */
    boolean leave() {
        if (handles.decrementAndGet() > 0) {
            return false;
        }
        Map<LockId, Hold> ofThread = reentrantIn;
        if (ofThread != null) {
            ofThread.remove(lease.id, this);
        }
        return true;
    }

    void keepFor(long minHold) {
        keepUntil = Math.max(keepUntil, since + minHold);
    }

    /** What is left of the minimum hold. */
    long keep(long now) {
        return Math.max(0, keepUntil - now);
    }
}
