package io.github.distlock.internal.stock;

import static java.util.Objects.requireNonNullElse;

import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Units that are wanted from an item, for an order, a cart's line or a correction.
 *
 * @param home the segment that is to sell them
 * @param keys those of {@code deduct.lua}
 * @param mark what the claim's record is signed with
 * @param life how long the record lasts; null for no end
 * @param notBefore the instant of the oldest count on which SOLD_OUT may rest
 */
record Claim(
        int home,
        long quantity,
        List<String> keys,
        @Nullable String buyer,
        String mark,
        @Nullable Duration life,
        long notBefore) {

    /** What becomes of one. Each {@link io.github.distlock.stock.DeductResult} is here by name. */
    enum Outcome {
        DEDUCTED,
        ALREADY_DEDUCTED,
        SOLD_OUT,
        LIMIT_REACHED,
        CANCELLED,
        OTHER_QUANTITY,
        /** Stands for a {@link SegmentGoneException}. */
        GONE
    }

    List<Object> args(int limit) {
        return List.of(quantity, mark, life == null ? "" : life.toMillis(), requireNonNullElse(buyer, ""), limit);
    }
}
