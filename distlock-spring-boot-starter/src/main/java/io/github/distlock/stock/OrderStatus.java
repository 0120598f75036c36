package io.github.distlock.stock;

/** What has become of a cart. Only {@link #RESERVED} and {@link #UNKNOWN} can still turn into another status. */
public enum OrderStatus {
    /** All its lines are held, until it is confirmed, released or expires. */
    RESERVED,
    /** It is sold. It stays so after refunds. */
    CONFIRMED,
    /** It was released, perhaps before it arrived. */
    RELEASED,
    /** Its hold ran out before it was confirmed. */
    EXPIRED,
    /** An item had too few units, was deleted, or has lost the hold. */
    SOLD_OUT,
    /** A line would take the buyer past its item's limit. */
    LIMIT_REACHED,
    /** There is no order with this id, or it has been forgotten. */
    UNKNOWN,
    /** An item's sale has not begun, or has ended. Only {@code reserve} says so, since the cart's id stays free. */
    NOT_ON_SALE
}
