package io.github.distlock.stock;

/**
 * Sells from stock that is split into segments: {@code stock.deduct(StockOrder.of("phone", orderId, 1).by(user))}.
 *
 * <p>Units are conserved whichever client dies at whichever step, as long as Redis keeps what it acknowledged. An
 * order deducts once and refunds once, so {@link #deduct} and {@link #refund} are safe to repeat after an {@link
 * io.github.distlock.OutcomeUnknownException}. An unknown item throws {@link UnknownItemException}.
 */
public interface StockTemplate {

    /** Loads an item with up to 10^15 units. Returns false, and changes nothing, if the item exists. */
    boolean create(String item, long units, StockOptions options);

    /**
     * Takes the whole order or nothing, from however many segments it needs. {@link DeductResult#SOLD_OUT} may lag
     * another instance's {@link #add} or {@link #refund} by 100ms.
     *
     * @throws IllegalArgumentException if this order was deducted with another quantity, or lacks the buyer that the
     *     item's limit needs
     */
    DeductResult deduct(StockOrder order);

    /**
     * Cancels an order for good, even one that has not arrived yet. Returns true if this call gave back its units and
     * the buyer's allowance.
     *
     * @throws IllegalArgumentException if the order was deducted with another quantity, or if only one of the two has a buyer
     */
    boolean refund(StockOrder order);

    /** Adds units to an item. Each call adds once, so it is not safe to repeat. */
    void add(String item, long units);

    /** The units left. Exact when no call on the item is under way. */
    long remaining(String item);

    /** Removes an item, and tells whether it existed. Its orders mean nothing to a later item of the same name. */
    boolean delete(String item);
}
