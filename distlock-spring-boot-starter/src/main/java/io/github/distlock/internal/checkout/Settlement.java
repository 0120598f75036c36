package io.github.distlock.internal.checkout;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.github.distlock.internal.Futures;
import io.github.distlock.internal.Telemetry;
import io.github.distlock.internal.stock.CartLines;
import io.github.distlock.internal.stock.StockContext;
import java.util.concurrent.CompletableFuture;

/**
 * Makes an order's lines follow its record, and then takes the order out of the index. Anybody may do that at any time, and
 * again: a line is only ever lowered, and only to what a decided record says.
 */
record Settlement(StockContext context, Orders orders, CartLines lines, Telemetry telemetry) {
    /** Completes when the order is settled. */
    CompletableFuture<?> settle(Order order, long deadline) {
        return order.isSettled() ? completedFuture(true) : markAfter(lowerLines(order, deadline), order);
    }

    /**
     * Begins to settle the order, and completes as soon as any units that it gives back are on sale. A failure is left to the
     * sweepers, since the caller's answer stands.
     */
    CompletableFuture<Order> giveBack(Order order, long deadline) {
        if (order.isSettled()) {
            return completedFuture(order);
        }
        CompletableFuture<?> lowered = lowerLines(order, deadline);
        markAfter(lowered, order);
        return order.lines().stream().anyMatch(line -> order.kept(line) < line.quantity())
                ? lowered.handle((done, failure) -> order)
                : completedFuture(order);
    }

    private CompletableFuture<?> lowerLines(Order order, long deadline) {
        return Futures.all(order.lines().stream()
                .map(line -> lines.lower(line, order.kept(line), deadline))
                .toList());
    }

    private CompletableFuture<?> markAfter(CompletableFuture<?> lowered, Order order) {
        return lowered.thenCompose(done -> orders.markSettled(order, context.deadline()))
                .thenAccept(marked -> {
                    if (marked && order.phase() == Phase.EXPIRED) {
                        telemetry.count("distlock.checkout.expiries", Telemetry.TEMPLATE, "redis");
                    }
                });
    }
}
