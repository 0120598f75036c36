package io.github.distlock.internal.stock;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.distlock.internal.LogText;
import io.github.distlock.stock.StockOrder;
import java.util.Collection;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;
import org.springframework.util.StringUtils;

/** The limits on what callers pass in. */
public final class Checks {
    /** Well within what Lua's numbers count exactly. */
    public static final long MAX_UNITS = 1_000_000_000_000_000L;

    private static final int MAX_BYTES = 1024;

    private Checks() {}

    public static void units(String name, long value, long least) {
        Assert.isTrue(
                value >= least && value <= MAX_UNITS,
                () -> name + " must be from " + least + " to " + MAX_UNITS + ", not " + value);
    }

    public static void text(String name, String value) {
        Assert.isTrue(
                StringUtils.hasText(value) && value.getBytes(UTF_8).length <= MAX_BYTES,
                () -> name + " must not be blank or longer than " + MAX_BYTES + " bytes");
        Assert.isTrue(UTF_8.newEncoder().canEncode(value), () -> name + " has half of a surrogate pair");
    }

    /**
     * An item with a limit sells only to a named buyer.
     *
     * @param limit the item's limit for each buyer, or 0
     */
    public static void buyer(String item, int limit, @Nullable String buyer) {
        Assert.isTrue(
                limit == 0 || buyer != null,
                () -> LogText.quoted(item) + " has a limit per buyer, so the order needs by(buyer)");
    }

    /** Checks the orders of a restore, and gives the units that they leave. */
    public static long unitsLeft(String item, long total, int limit, Collection<StockOrder> sold) {
        text("item", item);
        units("total", total, 0);
        Set<StockOrder> seen = new HashSet<>();
        long left = total;
        for (StockOrder order : sold) {
            Assert.isTrue(
                    order.item().equals(item),
                    () -> Refusals.nameOf(order.orderId()) + " is for another item, " + LogText.quoted(order.item()));
            Assert.isTrue(
                    seen.add(new StockOrder(item, order.orderId(), 1, order.buyer())),
                    () -> Refusals.nameOf(order.orderId()) + " is listed twice");
            buyer(item, limit, order.buyer());
            left -= order.quantity();
            Assert.isTrue(left >= 0, () -> "The orders add up to more than the total of " + total + " units");
        }
        return left;
    }
}
