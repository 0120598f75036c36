package io.github.distlock.stock;

import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;

/** How an item is stored: {@code StockOptions.segments(3).limitPerBuyer(1)}. It is an immutable value. */
public final class StockOptions {

    private static final int MAX_SEGMENTS = 256;

    private final int segments;
    private final int limitPerBuyer;

    private StockOptions(int segments, int limitPerBuyer) {
        this.segments = segments;
        this.limitPerBuyer = limitPerBuyer;
    }

    /** Splits stock in Redis alone into up to 256 parts, best one for each master. A ledger ignores the number. */
    public static StockOptions segments(int segments) {
        Assert.isTrue(
                segments >= 1 && segments <= MAX_SEGMENTS,
                () -> "segments must be from 1 to " + MAX_SEGMENTS + ", not " + segments);
        return new StockOptions(segments, 0);
    }

    /** The most units that one buyer gets over all orders. Every order must then name its buyer. */
    public StockOptions limitPerBuyer(int units) {
        Assert.isTrue(units >= 1, () -> "limitPerBuyer must be at least 1, not " + units);
        return new StockOptions(segments, units);
    }

    public int getSegments() {
        return segments;
    }

    /** 0 when there is no limit. */
    public int getLimitPerBuyer() {
        return limitPerBuyer;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof StockOptions options
                && segments == options.segments
                && limitPerBuyer == options.limitPerBuyer;
    }

    @Override
    public int hashCode() {
        return Objects.hash(segments, limitPerBuyer);
    }

    @Override
    public String toString() {
        return "segments " + segments + (limitPerBuyer == 0 ? "" : ", limitPerBuyer " + limitPerBuyer);
    }
}
