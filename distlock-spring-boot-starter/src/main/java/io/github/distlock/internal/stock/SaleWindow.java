package io.github.distlock.internal.stock;

import io.github.distlock.stock.StockOptions;
import java.time.Instant;

/** When an item takes orders and new carts, in milliseconds since 1970 by Redis's clock. The end is not a part of it. */
public record SaleWindow(long from, long until) {
    /** Far off, and exact in Lua. */
    private static final long NEVER = 1_000_000_000_000_000L;

    public static final SaleWindow ALWAYS = new SaleWindow(0, NEVER);

    public static SaleWindow of(StockOptions options) {
        return new SaleWindow(millis(options.getOnSaleFrom()), millis(options.getOnSaleUntil()));
    }

    /** From its {@link #text}. */
    public static SaleWindow parse(String text) {
        String[] ends = text.split(" ", 2);
        return text.isEmpty() ? ALWAYS : new SaleWindow(Long.parseLong(ends[0]), Long.parseLong(ends[1]));
    }

    /** As it is stored, and as {@code window.lua} reads it. */
    public String text() {
        return equals(ALWAYS) ? "" : from + " " + until;
    }

    private static long millis(Instant instant) {
        return instant.isBefore(Instant.EPOCH)
                ? 0
                : instant.isAfter(Instant.ofEpochMilli(NEVER)) ? NEVER : instant.toEpochMilli();
    }
}
