package io.github.distlock.internal.stock;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import io.github.distlock.internal.Futures;
import io.github.distlock.internal.redis.Script;
import io.github.distlock.stock.StockOrder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Puts units into a segment. */
record Restocks(StockContext context, Catalog.Cached cached) {
    private static final Script ADD = Script.load("stock/restock", "stock/add");
    private static final Script REFUND = Script.load("stock/restock", "stock/refund");
    private static final Script UNDO = Script.load("stock/restock", "stock/undo");
    private static final Script CHECK = Script.batched("stock/order-check");

    /** True if this call gave the order's units back. */
    CompletableFuture<Boolean> refund(StockOrder order, String call, RefundStep step, long deadline) {
        List<String> keys = new ArrayList<>(cached.item().keysOf(order));
        keys.add(0, Item.announcement(keys.get(0), order));
        List<?> args = List.of(
                call, context.orderTtl().toMillis(), requireNonNullElse(order.buyer(), ""), order.quantity(), step);

        return run(REFUND, keys, args, deadline).thenCompose(verdict -> switch (verdict) {
            case "OTHER_QUANTITY" -> throw Refusals.partialRefund(order);
            case "ANNOUNCED" -> throw Refusals.beingRefunded(order.orderId());
            case "NEVER_DEDUCTED", "FORGOTTEN" ->
                checkSameId(order, deadline).thenApply(none -> {
                    if (verdict.equals("FORGOTTEN")) {
                        throw Refusals.forgotten(order);
                    }
                    return false;
                });
            default -> completedFuture(verdict.equals("REFUNDED"));
        });
    }

    CompletableFuture<String> undo(StockOrder order, String claim, long deadline) {
        return run(
                UNDO,
                cached.item().keysToDeduct(order),
                List.of(
                        claim,
                        requireNonNullElse(order.buyer(), ""),
                        cached.item().limit()),
                deadline);
    }

    /**
     * False if the receipt stands for something else.
     *
     * @param receipt what follows the first segment's key in that of the receipt
     */
    CompletableFuture<Boolean> add(long units, String receipt, Duration life, long deadline) {
        String first = cached.item().segments().get(0);
        return run(ADD, List.of(first, first + receipt), List.of(units, Checks.MAX_UNITS, life.toMillis()), deadline)
                .thenApply(verdict -> {
                    if (verdict.equals("TOO_MANY")) {
                        throw Refusals.tooManyUnits();
                    }
                    return verdict.equals("ADDED");
                });
    }

    private CompletableFuture<?> checkSameId(StockOrder order, long deadline) {
        return Futures.all(cached.item().keysOfSameId(order).stream()
                        .map(key -> context.send(CHECK, List.of(key), List.of(), deadline))
                        .toList())
                .thenAccept(found -> {
                    if (found.stream().anyMatch(reply -> reply.number(0) == 1)) {
                        throw Refusals.otherBuyer(order);
                    }
                });
    }

    private CompletableFuture<String> run(Script script, List<String> keys, List<?> args, long deadline) {
        return context.send(script, keys, args, deadline)
                .thenCompose(reply -> reply.text(0).equals("GONE")
                        ? failedFuture(new SegmentGoneException())
                        : completedFuture(reply.text(0)));
    }
}
