package io.github.distlock.internal.stock;

import io.github.distlock.StoreUnavailableException;
import io.github.distlock.internal.LogText;
import io.github.distlock.internal.SetupException;
import io.github.distlock.stock.StockOrder;
import io.github.distlock.stock.UnknownItemException;

/** The errors that are the same whether the ledger or Redis decides. */
public final class Refusals {
    private Refusals() {}

    public static String nameOf(String orderId) {
        return "The order " + LogText.quoted(orderId);
    }

    public static UnknownItemException unknown(String item) {
        return new UnknownItemException("There is no item " + LogText.quoted(item) + ". Create it first");
    }

    /** For an application that does not have the item's ledger. */
    public static SetupException foreign(String item) {
        return new SetupException(
                "The item " + LogText.quoted(item) + " has its ledger in a database that this call does not use",
                "Use that database, with distlock.stock.store left at auto, or another name. If that database is gone for good, delete the Redis key "
                        + LogText.quoted(Item.key(item).get(0)));
    }

    public static SetupException inBothStores(String item) {
        return new SetupException(
                "The item " + LogText.quoted(item)
                        + " is in the ledger, and Redis has another of that name, which was created with no ledger",
                "Rename one of them. To drop the one in Redis, delete it from an application with distlock.stock.store=redis");
    }

    public static IllegalStateException existsWhole(String item) {
        return new IllegalStateException("The item " + LogText.quoted(item)
                + " exists whole, so it was not restored. Delete it first if its counts are wrong");
    }

    public static IllegalArgumentException otherQuantity(StockOrder order) {
        return new IllegalArgumentException(
                nameOf(order.orderId()) + " was deducted with another quantity than " + order.quantity());
    }

    public static IllegalArgumentException partialRefund(StockOrder order) {
        return new IllegalArgumentException(otherQuantity(order).getMessage()
                + ". A refund is for the whole order; CheckoutTemplate can refund a part");
    }

    public static IllegalArgumentException otherBuyer(StockOrder order) {
        return new IllegalArgumentException(nameOf(order.orderId()) + " was deducted "
                + (order.buyer() == null ? "by(buyer)" : "with no buyer") + ", so its refund must be too");
    }

    public static IllegalStateException forgotten(StockOrder order) {
        return new IllegalStateException(
                nameOf(order.orderId()) + " has given nothing back. If it was ever deducted, Redis forgot that"
                        + " after distlock.stock.order-ttl. Return its units with StockAdmin.adjust");
    }

    public static IllegalArgumentException otherDelta(String requestId) {
        return new IllegalArgumentException(
                "The request " + LogText.quoted(requestId) + " was made with another delta");
    }

    public static IllegalArgumentException tooManyUnits() {
        return new IllegalArgumentException("An item may be given at most " + Checks.MAX_UNITS + " units in all");
    }

    public static IllegalStateException itemGone(CartLine line) {
        return new IllegalStateException(
                nameOf(line.orderId()) + " cannot give units back to " + LogText.quoted(line.item())
                        + ", which was deleted or rebuilt since. Use StockTemplate.refund or StockAdmin.adjust");
    }

    public static StoreUnavailableException beingRefunded(String orderId) {
        return new StoreUnavailableException(
                nameOf(orderId) + " is being refunded in another transaction. Try again", null);
    }

    public static String partlyReserved(String orderId) {
        return "The cart " + LogText.quoted(orderId)
                + " may be partly reserved until it expires. Call reserve again with the same cart to finish it, or release it";
    }
}
