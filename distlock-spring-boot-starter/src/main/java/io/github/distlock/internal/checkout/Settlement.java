package io.github.distlock.internal.checkout;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.github.distlock.internal.Futures;
import io.github.distlock.internal.Telemetry;
import io.github.distlock.internal.ledger.mirror.Mirror;
import io.github.distlock.internal.stock.CartLine;
import io.github.distlock.internal.stock.CartLines;
import io.github.distlock.internal.stock.StockContext;
import java.time.Instant;
import java.util.concurrent.CompletableFuture;

/**
 * Makes an order's lines follow its record, and then takes the order out of the index. Anybody may do that at any time, and
 * again: a line is only ever lowered, and only to what a decided record says.
 */
public record Settlement(StockContext context, Orders orders, CartLines lines, Expiries expiries, Telemetry telemetry) {
    /** Completes when the order is settled. */
    public CompletableFuture<?> settle(Order order, long deadline) {
        return order.isSettled() ? completedFuture(true) : markAfter(lowerLines(order, deadline), order);
    }

    /**
     * Begins to settle the order, and completes as soon as any units that it gives back are on sale. A failure is left to the
     * sweepers, since the caller's answer stands.
     */
    public CompletableFuture<Order> giveBack(Order order, long deadline) {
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
        return Futures.all(
                order.lines().stream().map(line -> lower(order, line, deadline)).toList());
    }

    /** A line on a segment that is gone may have moved to a mirror. There the hold of a sold line ends when its entry is followed. */
    private CompletableFuture<Boolean> lower(Order order, CartLine line, long deadline) {
        Instant last = order.lastDeduction(context.orderTtl());
        boolean sold = order.phase() == Phase.CONFIRMED;
        CompletableFuture<Boolean> lowered = Mirror.has(line)
                ? completedFuture(false)
                : lines.lower(line, order.kept(line), sold ? null : last, deadline);
        // An adoption can bring a segment's line to the mirror at any time before its expiry.
        Instant latestHold = Mirror.has(line) && last.isBefore(order.latestExpiry()) ? last : order.latestExpiry();
        return lowered.thenCompose(done -> done || sold
                ? lowered
                : Mirror.of(context, line).release(line, latestHold, deadline).thenApply(released -> true));
    }

    private CompletableFuture<?> markAfter(CompletableFuture<?> lowered, Order order) {
        return lowered.thenCompose(done -> orders.markSettled(order, expiries.life(), context.deadline()))
                .thenAccept(marked -> {
                    if (marked && order.phase() == Phase.EXPIRED && !order.isWithLedger()) {
                        telemetry.count("distlock.checkout.expiries", Telemetry.TEMPLATE, "redis");
                    }
                });
    }
}
