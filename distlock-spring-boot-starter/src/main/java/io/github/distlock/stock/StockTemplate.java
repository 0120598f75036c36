package io.github.distlock.stock;

/**
 * Sells limited stock: {@code stock.deduct(StockOrder.of("phone", orderId, 1).by(user))}.
 *
 * <p>In an application with a JDBC or JPA transaction manager, each write goes into a ledger in that database, in the caller's
 * transaction if there is one. Sales then never exceed the stock, whatever Redis forgets. Any other application keeps its stock in
 * Redis alone.
 *
 * <p>An order deducts once and refunds once, so {@link #deduct} and {@link #refund} are safe to repeat after an {@link
 * io.github.distlock.OutcomeUnknownException}. An unknown item throws {@link UnknownItemException}.
 */
public interface StockTemplate {

    /** Loads an item with up to 10^15 units. Returns false, and changes nothing, if the item exists. */
    boolean create(String item, long units, StockOptions options);

    /**
     * Takes the whole order or nothing.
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
     * @throws IllegalStateException if the order is unknown, and Redis may have forgotten it while it had no ledger
     */
    boolean refund(StockOrder order);

    /** Adds units to an item. Each call adds once, so it is not safe to repeat. */
    void add(String item, long units);

    /** The units left. Exact when no call on the item is under way. */
    long remaining(String item);

    /** Removes an item, and tells whether it existed. Its orders mean nothing to a later item of the same name. */
    boolean delete(String item);
}
