package io.github.distlock.stock;

import java.util.Collection;

/** Corrects an item's stock, and rebuilds an item that Redis has lost. */
public interface StockAdmin {

    /**
     * Adds units, or removes them if the delta is negative. It does so once for each of the item's request ids within
     * {@code distlock.stock.order-ttl}, so it is safe to repeat. An item that is rebuilt forgets its request ids.
     *
     * @return false if too few units are left. Nothing has changed then, and the id can be used again
     * @throws IllegalArgumentException if the id was used with another delta
     */
    boolean adjust(String item, long delta, String requestId);

    /**
     * Rebuilds an item, its orders' records and its buyers' counts, after Redis has lost the item or a segment of it.
     * Nothing sells until it is whole, and it can be run again if it dies. Carts are not rebuilt.
     *
     * @param total all the units that the item was given, sold or not
     * @param sold the orders that keep their units, each once
     * @throws IllegalStateException if the item exists whole, or another call creates, deletes or restores it meanwhile
     */
    void restore(String item, long total, StockOptions options, Collection<StockOrder> sold);
}
