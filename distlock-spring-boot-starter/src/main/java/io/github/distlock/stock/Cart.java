package io.github.distlock.stock;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;

/**
 * What a buyer wants: {@code Cart.of(orderId).by(userId).add("phone", 1).add("case", 2)}. It is an immutable value, so
 * each method returns a new cart.
 *
 * @param orderId the caller's id for the order, which alone identifies it
 * @param buyer whose allowance the order uses, if anyone's
 * @param lines the quantity of each of up to 100 items
 */
public record Cart(String orderId, @Nullable String buyer, Map<String, Long> lines) {

    private static final int MAX_LINES = 100;

    public Cart {
        StockOrder.check("orderId", orderId);
        if (buyer != null) {
            StockOrder.check("buyer", buyer);
        }
        lines = Collections.unmodifiableMap(new LinkedHashMap<>(lines));
        Assert.isTrue(lines.size() <= MAX_LINES, "A cart has at most " + MAX_LINES + " lines");
        lines.forEach((item, quantity) -> {
            StockOrder.check("item", item);
            StockOrder.checkQuantity(quantity);
        });
    }

    /** An empty cart with no buyer. */
    public static Cart of(String orderId) {
        return new Cart(orderId, null, Map.of());
    }

    /** The same cart, filled by a buyer. */
    public Cart by(String buyer) {
        StockOrder.check("buyer", buyer);
        return new Cart(orderId, buyer, lines);
    }

    /** The cart with so many more of an item. An item that is added twice has one line with the sum. */
    public Cart add(String item, long quantity) {
        StockOrder.checkQuantity(quantity);
        Assert.isTrue(
                lines.getOrDefault(item, 0L) <= Long.MAX_VALUE - quantity,
                "The quantities of one item add up to too much");
        Map<String, Long> more = new LinkedHashMap<>(lines);
        more.merge(item, quantity, Long::sum);
        return new Cart(orderId, buyer, more);
    }
}
