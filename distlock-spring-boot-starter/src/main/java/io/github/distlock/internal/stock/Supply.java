package io.github.distlock.internal.stock;

import org.jspecify.annotations.Nullable;

/**
 * What a look at an item has found for a cart's line. It has taken nothing.
 *
 * @param units at least so many were on sale
 * @param refusal what a new line would have been told, if that is certain
 */
public record Supply(CartLine line, long units, Deduction.@Nullable Result refusal) {
    /** For a look that tells nothing. */
    public static Supply unknown(CartLine line) {
        return new Supply(line, Long.MAX_VALUE, null);
    }

    public boolean isDoubtful() {
        return refusal != null || units < line.quantity();
    }
}
