package io.github.distlock.internal.stock;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import io.github.distlock.internal.Futures;
import io.github.distlock.internal.LogText;
import io.github.distlock.internal.redis.Script;
import io.github.distlock.stock.StockOrder;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.springframework.util.Assert;

/** Puts units into a segment, after which this instance no longer believes its item to be sold out. */
record Restocks(StockContext context, Catalog.Cached cached) {
    private static final Script ADD = Script.load("stock/restock", "stock/add");
    private static final Script REFUND = Script.load("stock/restock", "stock/refund");
    private static final Script CHECK = Script.batched("stock/order-check");

    /** True if this call gave the order's units back. */
    CompletableFuture<Boolean> refund(StockOrder order, long deadline) {
        long life = context.orderTtl().toMillis();
        List<?> args = List.of(context.newId(), life, requireNonNullElse(order.buyer(), ""), order.quantity());
        String name = "The order " + LogText.quoted(order.orderId());
        return run(REFUND, cached.item().keysOf(order), args, deadline).thenCompose(verdict -> {
            Assert.isTrue(
                    !verdict.equals("OTHER_QUANTITY"),
                    () -> name + " was deducted with another quantity than " + order.quantity()
                            + ". A refund is for the whole order; CheckoutTemplate can refund a part");
            List<String> sameId =
                    verdict.equals("NEVER_DEDUCTED") ? cached.item().keysOfSameId(order) : List.of();
            return Futures.all(sameId.stream()
                            .map(key -> context.send(CHECK, List.of(key), List.of(), deadline))
                            .toList())
                    .thenApply(found -> {
                        Assert.isTrue(
                                found.stream().noneMatch(reply -> reply.number(0) == 1),
                                () -> name + " was deducted " + (order.buyer() == null ? "by(buyer)" : "with no buyer")
                                        + ", so its refund must be too");
                        return verdict.equals("REFUNDED");
                    });
        });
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
                    Assert.isTrue(
                            !verdict.equals("TOO_MANY"),
                            () -> "An item may be given at most " + Checks.MAX_UNITS + " units in all");
                    return verdict.equals("ADDED");
                });
    }

    private CompletableFuture<String> run(Script script, List<String> keys, List<?> args, long deadline) {
        return context.send(script, keys, args, deadline)
                .whenComplete((reply, failure) -> cached.soldOut().countRestock())
                .thenCompose(reply -> reply.text(0).equals("GONE")
                        ? failedFuture(new SegmentGoneException())
                        : completedFuture(reply.text(0)));
    }
}
