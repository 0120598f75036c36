package io.github.distlock.internal.checkout;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.distlock.internal.Futures;
import io.github.distlock.internal.OnceAMinute;
import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.Timer;
import io.github.distlock.internal.stock.StockContext;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.log.LogAccessor;

/**
 * Settles the orders that are due: those whose hold has run out, and those that a dead client has left half done. Each bucket
 * has a loop of its own. It blocks no thread, and needs no leader.
 */
final class Sweeper implements AutoCloseable {
    static final Timer SWEEP = new Timer("orders that are due are looked for");

    private static final LogAccessor log = new LogAccessor(Sweeper.class);
    private static final long PAUSE = MILLISECONDS.toNanos(500);

    /** How long a batch is waited for. Its orders may be stuck on a master that is down. */
    private static final long PATIENCE = MILLISECONDS.toNanos(100);

    /** About how many lines a batch has. Other calls queue behind them. */
    private static final int LINES = 64;

    /** How many lines an order is taken to have while none has been read. */
    private static final int GUESS = 16;

    /** How many batches of one bucket can be stuck before it claims no more. */
    private static final int BATCHES = 16;

    private final StockContext context;
    private final Orders orders;
    private final Settlement settlement;
    private final OnceAMinute warnings = new OnceAMinute();
    private volatile boolean closed;

    Sweeper(StockContext context, Orders orders, Settlement settlement) {
        this.context = context;
        this.orders = orders;
        this.settlement = settlement;
    }

    void start() {
        IntStream.range(0, Orders.BUCKETS).forEach(bucket -> new Loop(bucket).goOnAfter(0));
    }

    @Override
    public void close() {
        closed = true;
    }

    private void warnOf(@Nullable Throwable failure) {
        if (failure != null && !closed && warnings.allows(context.clock())) {
            log.warn("Expired carts cannot be put back on sale for now: "
                    + Futures.cause(failure).getMessage());
        }
    }

    private final class Loop {
        private final int bucket;
        private final Set<String> underWay = ConcurrentHashMap.newKeySet();

        /** The most lines of an order that has been read since none was last under way. */
        private final AtomicInteger widest = new AtomicInteger();

        Loop(int bucket) {
            this.bucket = bucket;
        }

        void goOnAfter(long pause) {
            context.clock().after(SWEEP, pause, this::claim);
        }

        private void claim() {
            if (closed) {
                return;
            }
            int batch = Math.max(1, LINES / (widest.get() == 0 ? GUESS : widest.get()));
            if (underWay.size() >= BATCHES * batch) {
                goOnAfter(PATIENCE);
                return;
            }
            orders.claimDue(bucket, batch, context.deadline()).whenComplete((ids, failure) -> {
                warnOf(failure);
                if (underWay.isEmpty()) {
                    widest.set(0);
                }
                CompletableFuture<?> settled = Futures.all((failure == null ? ids.stream() : Stream.<String>of())
                        .filter(underWay::add)
                        .map(this::settle)
                        .toList());
                if (failure != null || ids.size() < batch) {
                    goOnAfter(PAUSE);
                } else {
                    Scheduler clock = context.clock();
                    clock.unlessDone(settled, SWEEP, clock.now() + PATIENCE, () -> settled.cancel(false));
                    settled.whenComplete((done, late) -> goOnAfter(0));
                }
            });
        }

        private CompletableFuture<Boolean> settle(String id) {
            return orders.read(id, context.deadline())
                    .thenCompose(order -> {
                        widest.accumulateAndGet(order.lines().size(), Math::max);
                        return settlement.settle(order, context.deadline());
                    })
                    .handle((done, failure) -> {
                        warnOf(failure);
                        return underWay.remove(id);
                    });
        }
    }
}
