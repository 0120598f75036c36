package io.github.distlock.internal.checkout;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.MINUTES;

import io.github.distlock.internal.Futures;
import io.github.distlock.internal.Timer;
import io.github.distlock.internal.stock.StockRedis;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * Settles the orders that are due: those whose hold has run out, and those that a dead client has left half done. Each bucket
 * has a loop of its own, so a master that is down holds up no other. It needs no thread and no leader.
 */
final class Sweeper implements AutoCloseable {
    private static final Log log = LogFactory.getLog(Sweeper.class);
    private static final long PAUSE = MILLISECONDS.toNanos(500);

    /** How many orders a bucket's loop takes while it does not know their size. */
    private static final int FIRST_BATCH = 4;

    /** About how many lines it has under way in a backlog. Other calls queue behind them. */
    private static final int LINES = 64;

    private final StockRedis store;
    private final Orders orders;
    private final Settlement settlement;
    private final AtomicLong nextWarning = new AtomicLong(Long.MIN_VALUE);
    private volatile boolean closed;

    Sweeper(StockRedis store, Orders orders, Settlement settlement) {
        this.store = store;
        this.orders = orders;
        this.settlement = settlement;
    }

    void start() {
        IntStream.range(0, Orders.BUCKETS).forEach(bucket -> sweepAfter(0, bucket, FIRST_BATCH));
    }

    @Override
    public void close() {
        closed = true;
    }

    private void sweepAfter(long pause, int bucket, int batch) {
        store.clock().after(Timer.SWEEP, pause, () -> {
            if (!closed) {
                sweep(bucket, batch);
            }
        });
    }

    private void sweep(int bucket, int batch) {
        orders.claimDue(bucket, batch, store.deadline())
                .thenCompose(ids -> {
                    CompletableFuture<List<Integer>> sizes =
                            Futures.all(ids.stream().map(this::settle).toList());
                    // Only a backlog is waited for, so an order that is stuck on a dead master delays no later one.
                    return ids.size() == batch ? sizes : CompletableFuture.completedFuture(List.<Integer>of());
                })
                .whenComplete((sizes, failure) -> {
                    warnOf(failure);
                    if (failure != null || sizes.isEmpty()) {
                        sweepAfter(PAUSE, bucket, FIRST_BATCH);
                    } else {
                        sweepAfter(0, bucket, Math.max(1, LINES / Collections.max(sizes)));
                    }
                });
    }

    /** Completes with the number of its lines, and at least 1. */
    private CompletableFuture<Integer> settle(String id) {
        return orders.read(id, store.deadline())
                .thenCompose(order -> settlement
                        .settle(order, store.deadline())
                        .thenApply(done -> Math.max(1, order.lines().size())))
                .whenComplete((size, failure) -> warnOf(failure));
    }

    private void warnOf(@Nullable Throwable failure) {
        long now = store.clock().now();
        long next = nextWarning.get();
        if (failure != null && !closed && now >= next && nextWarning.compareAndSet(next, now + MINUTES.toNanos(1))) {
            log.warn("Expired carts cannot be put back on sale for now: "
                    + Futures.cause(failure).getMessage());
        }
    }
}
