package io.github.distlock.sample.sellers;

/** One way to sell. Each has a stock of its own, since a lock protects nothing from writers who do not take it. */
public interface Seller {
    /** The outcome of a purchase. */
    record Sale(boolean sold, long remaining) {}

    Sale sell(String sku, int quantity);

    long remaining(String sku);

    /** Loads the stock unless there is one, so that a restart does not refill it. */
    void loadIfAbsent(String sku, long units);

    void reset(String sku, long units);

    /** Starts the servers that this seller needs, if they are not running yet. */
    default void prepare() {}
}
