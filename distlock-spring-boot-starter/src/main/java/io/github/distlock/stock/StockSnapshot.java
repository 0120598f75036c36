package io.github.distlock.stock;

/**
 * An item's books. The last three figures add up to the first when no call on the item is under way.
 *
 * @param total all the units that it was given, with top-ups and corrections
 * @param available the units that are on sale
 * @param held the units in reserved carts
 * @param sold the units of committed sales, less refunds
 */
public record StockSnapshot(long total, long available, long held, long sold) {}
