package io.github.distlock.stock;

import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads an item's books, corrects its stock, and creates an item from orders that it has already sold. The books need the ledger. */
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

    /**
     * A page of the items' names, in the order of their code points.
     *
     * @param after the last name of the page before, or null for the first page
     * @param limit from 1 to 1,000. A page with fewer is the last
     */
    default List<String> items(@Nullable String after, int limit) {
        throw new UnsupportedOperationException(getClass().getName() + " does not implement items");
    }

    /** Where the item's units are. It costs the same however many orders there are. */
    default StockSnapshot snapshot(String item) {
        throw new UnsupportedOperationException(getClass().getName() + " does not implement snapshot");
    }

    /**
     * A page of the item's committed movements, oldest first. One that commits later always comes after those that were returned, so a
     * reader who follows a sale misses none and sees none twice.
     *
     * @param after the id of the last movement that was read, or null for the first page
     * @param limit from 1 to 1,000. A page with fewer is the last for now
     * @throws IllegalArgumentException if {@code after} is not the id of one of this item's movements
     */
    default List<StockMovement> movements(String item, @Nullable String after, int limit) {
        throw new UnsupportedOperationException(getClass().getName() + " does not implement movements");
    }
}
