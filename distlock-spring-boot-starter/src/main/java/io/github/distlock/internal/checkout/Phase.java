package io.github.distlock.internal.checkout;

/** The status in an order's record. Each {@link io.github.distlock.stock.OrderStatus} is here by name. */
public enum Phase {
    /** Its lines are being deducted. Whoever finds it so finishes that. */
    PENDING,
    /** An item changed under it before it was whole. Once its lines are back it is forgotten, and its id is free. */
    VOID,
    RESERVED,
    CONFIRMED,
    RELEASED,
    EXPIRED,
    SOLD_OUT,
    LIMIT_REACHED,
    UNKNOWN,
    /** It is stored as VOID, and only the call that made the attempt is told. */
    NOT_ON_SALE
}
