package io.github.distlock.stock;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * One committed change of an item's units.
 *
 * @param id the same for every reader, and for no other movement. The next page begins after it
 * @param units negative where units go. Those of all the item's movements add up to its total less what is sold
 * @param orderId that of the order or the cart, or the request id of an adjustment
 * @param at when it was written, which is before its commit
 */
public record StockMovement(
        String id,
        Kind kind,
        long units,
        @Nullable String orderId,
        @Nullable String buyer,
        Instant at) {

    /** What has moved the units. */
    public enum Kind {
        /** The item was created, restored or adopted. */
        OPENING,
        /** {@link StockTemplate#add}. */
        ADDITION,
        /** {@link StockAdmin#adjust}. */
        ADJUSTMENT,
        /** An order, or a confirmed cart's line. With no order id, it is all that Redis had sold and forgotten before an adoption. */
        SALE,
        /** The refund of an order, or of a part of a cart. */
        REFUND
    }
}
