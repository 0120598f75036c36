package io.github.distlock.sample.sellers;

import io.github.distlock.DistlockException;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;
import org.redisson.client.RedisException;

/** One way to sell. Each has a stock of its own, since a lock protects nothing from writers who do not take it. */
public interface Seller {
    /** The outcome of a purchase. The units that remain are null if they could not be counted after it. */
    record Sale(boolean sold, @Nullable Long remaining) {}

    Sale sell(String sku, int quantity);

    long remaining(String sku);

    /** Those that remain, and any that are set aside for the moment. */
    default long unsold(String sku) {
        return remaining(sku);
    }

    /** For after a purchase, whose outcome a failed count must not hide. */
    default @Nullable Long remainingIfKnown(String sku) {
        return ifKnown(() -> remaining(sku));
    }

    static @Nullable Long ifKnown(LongSupplier count) {
        try {
            return count.getAsLong();
        } catch (DistlockException | RedisException e) {
            return null;
        }
    }

    /** Loads the stock unless there is one, so that a restart does not refill it. */
    void loadIfAbsent(String sku, long units);

    void reset(String sku, long units);

    /** Starts the servers that this seller needs, if they are not running yet. */
    default void prepare() {}
}
