package io.github.distlock.internal.stock;

import static java.util.Objects.requireNonNullElse;

import io.github.distlock.internal.Futures;
import io.github.distlock.internal.LogText;
import io.github.distlock.internal.redis.Script;
import io.github.distlock.stock.StockOrder;
import java.time.Duration;
import java.util.List;
import org.springframework.util.Assert;

/** Puts units into a segment, after which this instance no longer believes its item to be sold out. */
final class Restocks {
    private static final Script ADD = Script.load("stock/restock", "stock/add");
    private static final Script REFUND = Script.load("stock/restock", "stock/refund");
    private static final Script CHECK = Script.batched("stock/order-check");

    private final StockRedis store;

    Restocks(StockRedis store) {
        this.store = store;
    }

    /** True if this call gave the order's units back. */
    boolean refund(Catalog.Cached cached, StockOrder order, long deadline) {
        List<?> args = List.of(
                Ids.random(), store.orderTtl().toMillis(), requireNonNullElse(order.buyer(), ""), order.quantity());
        String verdict = run(cached, REFUND, cached.item().keysOf(order), args, deadline);
        Assert.isTrue(
                !verdict.equals("OTHER_QUANTITY"),
                () -> "The order " + LogText.quoted(order.orderId()) + " was deducted with another quantity than "
                        + order.quantity() + ". A refund is for the whole order; CheckoutTemplate can refund a part");
        Assert.isTrue(
                !verdict.equals("NEVER_DEDUCTED") || !anyIsThere(cached.item().keysOfNamesake(order), deadline),
                () -> "The order " + LogText.quoted(order.orderId()) + " was deducted "
                        + (order.buyer() == null ? "by(buyer)" : "with no buyer") + ", so its refund must be too");
        return verdict.equals("REFUNDED");
    }

    private boolean anyIsThere(List<String> keys, long deadline) {
        return Futures.await(Futures.all(keys.stream()
                        .map(key -> store.send(CHECK, List.of(key), List.of(), deadline))
                        .toList()))
                .stream()
                .anyMatch(reply -> reply.number(0) == 1);
    }

    /**
     * False if the receipt stands for something else.
     *
     * @param receipt what follows the first segment's key in that of the receipt
     */
    boolean add(Catalog.Cached cached, long units, String receipt, Duration life, long deadline) {
        String first = cached.item().segments().get(0);
        String verdict = run(
                cached,
                ADD,
                List.of(first, first + receipt),
                List.of(units, Checks.MAX_UNITS, life.toMillis()),
                deadline);
        Assert.isTrue(
                !verdict.equals("TOO_MANY"),
                () -> "An item may be given at most " + Checks.MAX_UNITS + " units in all");
        return verdict.equals("ADDED");
    }

    private String run(Catalog.Cached cached, Script script, List<String> keys, List<?> args, long deadline) {
        try {
            String verdict =
                    Futures.await(store.send(script, keys, args, deadline)).text(0);
            if (verdict.equals("GONE")) {
                throw new SegmentGoneException();
            }
            return verdict;
        } finally {
            cached.ceiling().countRestock();
        }
    }
}
