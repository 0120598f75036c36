package io.github.distlock.internal.stock;

import org.jspecify.annotations.Nullable;

/**
 * One item of a cart, bound to a segment of one generation.
 *
 * @param owner what tells its record from those of all other carts
 */
public record CartLine(
        String item,
        long quantity,
        String segment,
        String owner,
        @Nullable String buyer) {
    String key() {
        return segment + "#" + owner;
    }
}
