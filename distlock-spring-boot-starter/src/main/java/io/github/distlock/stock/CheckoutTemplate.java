package io.github.distlock.stock;

import java.time.Duration;

/**
 * Holds a cart of several items while its buyer pays, and then sells it or puts it back on sale.
 *
 * <p>Every call is safe to repeat after an {@link io.github.distlock.OutcomeUnknownException}, and units are conserved
 * whichever client dies at whichever step. Items are made with {@link StockTemplate}, whose orders share their units and
 * limits. A confirmation and a refund follow the caller's transaction as those orders do. An application that has this bean
 * injected, or gets it, also returns everybody's expired carts.
 */
public interface CheckoutTemplate {

    /**
     * Holds all the cart's lines or none. An id is decided once: the same cart again gives its present state, so a refused
     * buyer needs a new id.
     *
     * @param hold how long the order may be confirmed, at most {@code distlock.stock.order-ttl}
     * @throws UnknownItemException if an item does not exist. Nothing is held, and the id stays free
     * @throws IllegalArgumentException if the cart is empty or lacks the buyer that a limit needs, or the id has another cart
     */
    OrderState reserve(Cart cart, Duration hold);

    /**
     * Sells a reserved order. Any status but {@link OrderStatus#CONFIRMED} means that nothing was sold: it has expired, it
     * was released, or an item was deleted or has lost the hold, which makes it {@link OrderStatus#SOLD_OUT}.
     */
    OrderState confirm(String orderId);

    /**
     * Has a reserved cart end so long from now, which may be sooner than before. Any other keeps its status. If an item was deleted or has
     * lost the hold, the cart becomes {@link OrderStatus#SOLD_OUT}, as it would at {@link #confirm}.
     *
     * @param hold at most {@code distlock.stock.order-ttl}
     */
    default OrderState extend(String orderId, Duration hold) {
        throw new UnsupportedOperationException(getClass().getName() + " does not implement extend");
    }

    /** Gives a reservation back for good, even one that has not arrived yet. A confirmed order stays confirmed. */
    OrderState release(String orderId);

    /**
     * Puts part of a confirmed order back on sale, and gives the buyer's allowance back. It does so once for each of the
     * order's refund ids.
     *
     * @throws IllegalArgumentException if the order has less of the item left, or the refund id was used for something else
     * @throws IllegalStateException if the order is not confirmed, or the item was deleted or rebuilt since
     */
    OrderState refund(String orderId, String refundId, String item, long quantity);

    /** The order's present state, which is {@link OrderStatus#UNKNOWN} if there is none. */
    OrderState status(String orderId);
}
