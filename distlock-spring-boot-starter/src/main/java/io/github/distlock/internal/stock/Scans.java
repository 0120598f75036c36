package io.github.distlock.internal.stock;

import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.distlock.StoreUnavailableException;
import io.github.distlock.internal.Futures;
import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.Timer;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * One item's scans on this instance. Any earlier scan and one new one {@linkplain Scan#mostLeftBefore bound} the units that were left in
 * between. So after a sell-out a refusal needs one more scan, which its callers share, and never rests on an old count.
 */
final class Scans {
    static final Timer NEXT_SCAN = new Timer("the callers that have gathered share a scan");

    /** For each segment. So however many buyers come, an instance reads at most 10,000 of an item's segments a second for them. */
    private static final long SPACING = MICROSECONDS.toNanos(100);

    /** By how much a shared scan may outlast a caller's deadline. A timer for each caller would cost more than the scan. */
    private static final long LEEWAY = MILLISECONDS.toNanos(50);

    private volatile @Nullable Scan last;
    private @Nullable CompletableFuture<Scan> coming;
    private long nextStart = Long.MIN_VALUE;

    void learn(Scan scan) {
        last = scan;
    }

    /** One that has ended by now. */
    @Nullable
    Scan last() {
        return last;
    }

    /** One that begins after now, and that waits for the replicas as a sale does. */
    CompletableFuture<Scan> next(StockContext context, Catalog.Cached cached, long deadline) {
        Scheduler clock = context.clock();
        CompletableFuture<Scan> shared;
        Runnable start = () -> {};
        synchronized (this) {
            shared = coming;
            if (shared == null) {
                CompletableFuture<Scan> fresh = new CompletableFuture<>();
                long at = nextStart;
                Runnable scan = () -> scan(context, cached, fresh);
                start = clock.now() >= at ? scan : () -> clock.at(NEXT_SCAN, at, scan);
                coming = fresh;
                shared = fresh;
            }
        }
        start.run();
        CompletableFuture<Scan> own = shared.copy();
        if (deadline < context.deadline() - LEEWAY) {
            clock.unlessDone(
                    own,
                    Timer.WAIT_TIME,
                    deadline,
                    () -> own.completeExceptionally(
                            new StoreUnavailableException("Redis did not answer in time", null)));
        }
        return own;
    }

    private void scan(StockContext context, Catalog.Cached cached, CompletableFuture<Scan> result) {
        synchronized (this) {
            coming = null;
            nextStart =
                    context.clock().now() + SPACING * cached.item().segments().size();
        }
        Futures.attempt(() -> new Segments(context.store(), cached, context.deadline()).scan(context.durability()))
                .whenComplete((scan, failure) -> {
                    if (failure == null) {
                        result.complete(scan);
                    } else {
                        result.completeExceptionally(failure);
                    }
                });
    }
}
