package io.github.distlock.stock;

import java.time.Instant;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;

/** How an item is sold and stored: {@code StockOptions.segments(3).limitPerBuyer(1)}. It is an immutable value. */
public final class StockOptions {

    private static final int MAX_SEGMENTS = 256;

    private final int segments;
    private final int limitPerBuyer;
    private final Instant from;
    private final Instant until;

    private StockOptions(int segments, int limitPerBuyer, Instant from, Instant until) {
        this.segments = segments;
        this.limitPerBuyer = limitPerBuyer;
        this.from = from;
        this.until = until;
    }

    /** Splits stock in Redis alone into up to 256 parts, best one for each master. A ledger ignores the number. */
    public static StockOptions segments(int segments) {
        Assert.isTrue(
                segments >= 1 && segments <= MAX_SEGMENTS,
                () -> "segments must be from 1 to " + MAX_SEGMENTS + ", not " + segments);
        return new StockOptions(segments, 0, Instant.MIN, Instant.MAX);
    }

    /** The most units that one buyer gets over all orders. Every order must then name its buyer. */
    public StockOptions limitPerBuyer(int units) {
        Assert.isTrue(units >= 1, () -> "limitPerBuyer must be at least 1, not " + units);
        return new StockOptions(segments, units, from, until);
    }

    /**
     * Takes orders and new carts only from the first instant until just before the second, by Redis's clock. {@link Instant#MIN} and {@link
     * Instant#MAX} leave an end open.
     */
    public StockOptions onSale(Instant from, Instant until) {
        Assert.noNullElements(
                new Object[] {from, until},
                "A sale needs a start and an end. Instant.MIN and Instant.MAX leave one open");
        Assert.isTrue(
                from.isBefore(until), () -> "A sale must end after its start, but " + until + " is not after " + from);
        return new StockOptions(segments, limitPerBuyer, from, until);
    }

    public int getSegments() {
        return segments;
    }

    /** 0 when there is no limit. */
    public int getLimitPerBuyer() {
        return limitPerBuyer;
    }

    /** {@link Instant#MIN} when the sale has no start. */
    public Instant getOnSaleFrom() {
        return from;
    }

    /** {@link Instant#MAX} when the sale has no end. */
    public Instant getOnSaleUntil() {
        return until;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof StockOptions options
                && segments == options.segments
                && limitPerBuyer == options.limitPerBuyer
                && from.equals(options.from)
                && until.equals(options.until);
    }

    @Override
    public int hashCode() {
        return Objects.hash(segments, limitPerBuyer, from, until);
    }

    @Override
    public String toString() {
        return "segments " + segments + (limitPerBuyer == 0 ? "" : ", limitPerBuyer " + limitPerBuyer)
                + (from.equals(Instant.MIN) ? "" : ", from " + from)
                + (until.equals(Instant.MAX) ? "" : ", until " + until);
    }
}
