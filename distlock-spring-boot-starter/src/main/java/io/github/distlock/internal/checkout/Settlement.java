package io.github.distlock.internal.checkout;

import io.github.distlock.internal.Futures;
import io.github.distlock.internal.Telemetry;
import io.github.distlock.internal.stock.Lines;
import io.github.distlock.internal.stock.StockRedis;
import java.util.concurrent.CompletableFuture;

/**
 * Makes an order's lines follow its record, and then takes the order out of the index. Anybody may do that at any time, and
 * again: a line is only ever lowered, and only to what a decided record says.
 */
final class Settlement {

    private final StockRedis store;
    private final Orders orders;
    private final Lines lines;
    private final Telemetry telemetry;

    Settlement(StockRedis store, Orders orders, Lines lines, Telemetry telemetry) {
        this.store = store;
        this.orders = orders;
        this.lines = lines;
        this.telemetry = telemetry;
    }

    /** Completes when the order is settled. */
    CompletableFuture<?> settle(Order order, long deadline) {
        return order.isSettled()
                ? CompletableFuture.completedFuture(true)
                : markAfter(lowerLines(order, deadline), order);
    }

    /**
     * Begins to settle the order, and waits only until any units that it gives back are on sale. A failure is left to the
     * sweepers, since the caller's answer stands.
     */
    void giveBack(Order order, long deadline) {
        if (order.isSettled()) {
            return;
        }
        CompletableFuture<?> lowered = lowerLines(order, deadline);
        markAfter(lowered, order);
        if (order.lines().stream().anyMatch(line -> order.kept(line) < line.quantity())) {
            Futures.await(lowered.handle((done, failure) -> true));
        }
    }

    private CompletableFuture<?> lowerLines(Order order, long deadline) {
        return Futures.all(order.lines().stream()
                .map(line -> lines.lower(line, order.kept(line), deadline))
                .toList());
    }

    private CompletableFuture<?> markAfter(CompletableFuture<?> lowered, Order order) {
        return lowered.thenCompose(done -> orders.markSettled(order, store.deadline()))
                .thenAccept(marked -> {
                    if (marked && order.phase() == Phase.EXPIRED) {
                        telemetry.count("distlock.checkout.expiries", Telemetry.TEMPLATE, "redis");
                    }
                });
    }
}
