package io.github.distlock.internal.stock;

import static java.util.Objects.requireNonNullElse;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Units that are wanted from an item, for an order, a cart's line or a correction.
 *
 * @param home the segment that is to sell them
 * @param keys those of {@code deduct.lua}
 * @param signature what the request's record is signed with; blank for a cart's line
 * @param term how many milliseconds the record lasts. For a cart's line, the last time by Redis's clock at which it may sell
 */
record DeductRequest(
        int home,
        long quantity,
        List<String> keys,
        @Nullable String buyer,
        String signature,
        long term,
        SaleWindow window) {
    List<Object> args(int limit) {
        return List.of(quantity, signature, term, requireNonNullElse(buyer, ""), limit, window.text());
    }

    /** Whether it belongs to a cart, which has been admitted as a whole. */
    boolean isLine() {
        return signature.isEmpty();
    }
}
