package io.github.distlock.stock;

import static java.nio.charset.StandardCharsets.UTF_8;

import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;
import org.springframework.util.StringUtils;

/**
 * An order, known by its item, buyer and id together: a refund must name the same three.
 *
 * @param item the item's name
 * @param orderId the caller's id for the order
 * @param quantity the units wanted, at least 1
 * @param buyer whose allowance the order uses, if anyone's
 */
public record StockOrder(
        String item,
        String orderId,
        long quantity,
        @Nullable String buyer) {

    private static final int MAX_BYTES = 1024;

    public StockOrder {
        check("item", item);
        check("orderId", orderId);
        checkQuantity(quantity);
        if (buyer != null) {
            check("buyer", buyer);
        }
    }

    /** An order with no buyer. */
    public static StockOrder of(String item, String orderId, long quantity) {
        return new StockOrder(item, orderId, quantity, null);
    }

    /** The same order, placed by a buyer. */
    public StockOrder by(String buyer) {
        check("buyer", buyer);
        return new StockOrder(item, orderId, quantity, buyer);
    }

    static void checkQuantity(long quantity) {
        Assert.isTrue(quantity >= 1, () -> "quantity must be at least 1, not " + quantity);
    }

    static void check(String name, String value) {
        Assert.isTrue(
                StringUtils.hasText(value) && value.getBytes(UTF_8).length <= MAX_BYTES,
                () -> name + " must not be blank or longer than " + MAX_BYTES + " bytes");
        Assert.isTrue(UTF_8.newEncoder().canEncode(value), () -> name + " has half of a surrogate pair");
    }
}
