package io.github.distlock.stock;

import java.util.Collection;

/** Corrects an item's stock, and creates an item from orders that it has already sold. */
public interface StockAdmin {

    /**
     * Adds units, or removes them if the delta is negative. It does so once for each of the item's request ids, so it is safe to
     * repeat. Redis alone remembers an id for {@code distlock.stock.order-ttl}, and a ledger until the item is deleted.
     *
     * @return false if too few units are left. Nothing has changed then, and the id can be used again
     * @throws IllegalArgumentException if the id was used with another delta
     */
    boolean adjust(String item, long delta, String requestId);

    /**
     * Creates an item with its orders and its buyers' counts, as after Redis has lost one that had no ledger. Nothing sells until
     * it is whole, and it can be run again if it dies. Carts are not rebuilt.
     *
     * @param total all the units that the item was given, sold or not
     * @param sold the orders that keep their units, each once
     * @throws IllegalStateException if the item exists whole, or another call creates, deletes or restores it meanwhile
     */
    void restore(String item, long total, StockOptions options, Collection<StockOrder> sold);
}
