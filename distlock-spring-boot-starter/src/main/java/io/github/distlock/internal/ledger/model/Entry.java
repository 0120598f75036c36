package io.github.distlock.internal.ledger.model;

import static java.util.Objects.requireNonNullElse;

import io.github.distlock.internal.Digests;
import io.github.distlock.internal.stock.CartLine;
import io.github.distlock.stock.StockOrder;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One movement of an item's units. The ledger has it at most once, and never changes it.
 *
 * @param key 32 hex digits that say which call it stands for. A repeat has the same ones
 * @param orderId or the id of a request. Blank if there is none
 * @param buyer blank if there is none
 * @param units what it adds to the units on sale
 * @param counted what it adds to its buyer's count
 */
public record Entry(Kind kind, String key, String orderId, String buyer, long units, long counted) {
    /** Their names are stored. */
    public enum Kind {
        OPENING,
        ADDITION,
        ADJUSTMENT,
        SALE,
        /** A refund that came before its order. It has that order's key. */
        CANCELLATION,
        REFUND,
        CART_SALE,
        CART_REFUND,
        /** What a buyer had when the item was adopted. */
        CARRIED_COUNT,
        /** What had been sold by then to orders that Redis no longer knew. */
        FORGOTTEN_SALES
    }

    public static Entry sale(Generation item, StockOrder order) {
        return of(item, Kind.SALE, keyOf(Kind.SALE, order), order.orderId(), order.buyer(), -order.quantity());
    }

    public static Entry cancellation(Generation item, StockOrder order) {
        return of(item, Kind.CANCELLATION, keyOf(Kind.SALE, order), order.orderId(), order.buyer(), 0);
    }

    public static Entry refund(Generation item, StockOrder order) {
        return of(item, Kind.REFUND, keyOf(Kind.REFUND, order), order.orderId(), order.buyer(), order.quantity());
    }

    public static Entry cartSale(Generation item, CartLine line, long quantity) {
        return of(item, Kind.CART_SALE, keyOf(line), line.orderId(), line.buyer(), -quantity);
    }

    public static Entry cartRefund(Generation item, CartLine line, String refundId, long quantity) {
        return of(
                item,
                Kind.CART_REFUND,
                digest(Kind.CART_REFUND, line.orderId(), refundId),
                line.orderId(),
                line.buyer(),
                quantity);
    }

    /** One that has no order and no buyer. */
    public static Entry supply(Kind kind, String requestId, long units) {
        return new Entry(kind, digest(kind, requestId), kind == Kind.ADJUSTMENT ? requestId : "", "", units, 0);
    }

    /**
     * A change of a buyer's count that moves no unit.
     *
     * @param reason tells it from the buyer's other ones
     */
    public static Entry carriedCount(String buyer, String reason, long counted) {
        return new Entry(Kind.CARRIED_COUNT, digest(Kind.CARRIED_COUNT, buyer, reason), "", buyer, 0, counted);
    }

    public static String keyOf(CartLine line) {
        return digest(Kind.CART_SALE, line.orderId());
    }

    /** The same entry, for a buyer whose count has it already. */
    public Entry uncounted() {
        return new Entry(kind, key, orderId, buyer, units, 0);
    }

    /** Whether it stands for a call that had a hold, and that may come again. */
    public boolean hasCall() {
        return kind != Kind.OPENING && kind != Kind.CARRIED_COUNT && kind != Kind.FORGOTTEN_SALES;
    }

    /** Whether it changes the item's total. */
    public boolean supplies() {
        return kind == Kind.ADDITION || kind == Kind.ADJUSTMENT;
    }

    /** 32 hex digits for its buyer. Blank unless it changes the buyer's count. */
    public String buyerKey() {
        return counted == 0 ? "" : digest(buyer);
    }

    private static Entry of(
            Generation item, Kind kind, String key, String orderId, @Nullable String buyer, long units) {
        return new Entry(
                kind,
                key,
                orderId,
                requireNonNullElse(buyer, ""),
                units,
                item.limit() > 0 && buyer != null ? -units : 0);
    }

    private static String keyOf(Kind kind, StockOrder order) {
        return digest(kind, requireNonNullElse(order.buyer(), ""), order.orderId());
    }

    private static String digest(Object... parts) {
        return Digests.of(List.of(parts)).substring(0, 32);
    }
}
