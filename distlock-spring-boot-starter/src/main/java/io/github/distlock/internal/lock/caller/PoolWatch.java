package io.github.distlock.internal.lock.caller;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.distlock.internal.Timer;
import io.github.distlock.internal.database.Pools;
import io.github.distlock.internal.lock.engine.LockEngine;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * Breaks the deadlock in which waiters keep a pool's connections, and a holder waits for one of those. The latest waiter is told that its lock is
 * busy, and its rollback frees a connection.
 */
final class PoolWatch {
    static final Timer LOOK = new Timer("waiters that keep connections may be in a holder's way");

    private static final long PERIOD = MILLISECONDS.toNanos(20);

    /** How long a holder waits for a connection before a waiter gives way, and before a second one does. */
    private static final long PATIENCE = MILLISECONDS.toNanos(250);

    private final LockEngine engine;

    /** Oldest first, with the source of each connection that it keeps. */
    private final Map<LockedCall, List<DataSource>> waiters = new LinkedHashMap<>();

    private boolean watching;

    // Only the timer uses these.
    private @Nullable Thread stuck;
    private long nextStep;
    private int waitersThen = Integer.MAX_VALUE;

    PoolWatch(LockEngine engine) {
        this.engine = engine;
    }

    /** Follows the call's wait. */
    void watch(LockedCall call, List<DataSource> kept) {
        if (kept.isEmpty()) {
            return;
        }
        synchronized (this) {
            waiters.put(call, kept);
            plan();
        }
        call.acquisition().whenComplete((handle, failure) -> forget(call));
    }

    private synchronized void forget(LockedCall call) {
        waiters.remove(call);
    }

    private synchronized void plan() {
        if (!watching && !waiters.isEmpty()) {
            watching = true;
            engine.scheduler().after(LOOK, PERIOD, () -> {
                try {
                    look();
                } finally {
                    lookAgain();
                }
            });
        }
    }

    private synchronized void lookAgain() {
        watching = false;
        stuck = waiters.isEmpty() ? null : stuck;
        plan();
    }

    private void look() {
        List<LockedCall> inTheWay = inTheWay();
        long now = engine.scheduler().now();
        Thread holder = stuck;
        if (inTheWay.isEmpty() || (holder != null && !waitsForConnection(holder))) {
            stuck = null;
        } else if (holder == null && now >= nextStep) {
            stuck = engine.usage()
                    .holdersThreads()
                    .filter(PoolWatch::waitsForConnection)
                    .findAny()
                    .orElse(null);
            nextStep = now + PATIENCE;
            waitersThen = Integer.MAX_VALUE;
        } else if (holder != null && (now >= nextStep || inTheWay.size() >= waitersThen)) {
            // If there are as many again, the last connection has gone to a request that was ahead of the holder.
            nextStep = now + PATIENCE;
            waitersThen = inTheWay.size();
            inTheWay.get(inTheWay.size() - 1)
                    .giveUp(
                            "the waiters keep the pool's connections, and a holder needs one. Take the lock before the transaction");
        }
    }

    /** Those that keep half or more of one pool. The holders may have the rest. */
    private List<LockedCall> inTheWay() {
        Map<DataSource, List<LockedCall>> bySource = new LinkedHashMap<>();
        synchronized (this) {
            waiters.forEach(
                    (call, kept) -> kept.forEach(source -> bySource.computeIfAbsent(source, absent -> new ArrayList<>())
                            .add(call)));
        }
        return bySource.entrySet().stream()
                .filter(pool -> Pools.isStarvedBy(pool.getKey(), pool.getValue().size()))
                .map(Map.Entry::getValue)
                .findFirst()
                .orElse(List.of());
    }

    /** No pool tells who waits for it, and the holder may ask through a transaction or without one. */
    private static boolean waitsForConnection(Thread thread) {
        return thread.getState() != Thread.State.RUNNABLE
                && Stream.of(thread.getStackTrace())
                        .anyMatch(frame -> frame.getMethodName().equals("getConnection")
                                && frame.getClassName().endsWith("DataSource"));
    }
}
