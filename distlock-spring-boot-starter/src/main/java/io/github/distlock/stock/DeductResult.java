package io.github.distlock.stock;

/** What became of an order. */
public enum DeductResult {
    /** This call took the units. */
    DEDUCTED,
    /** An earlier call with the same order took them. */
    ALREADY_DEDUCTED,
    /** Too few units are left. */
    SOLD_OUT,
    /** The order would take its buyer past the item's limit. */
    LIMIT_REACHED,
    /** The order was refunded, perhaps before it arrived. */
    CANCELLED,
    /** The item's sale has not begun, or has ended. The order's id stays free. */
    NOT_ON_SALE;

    /** Whether the order has its units. */
    public boolean isSuccess() {
        return this == DEDUCTED || this == ALREADY_DEDUCTED;
    }
}
