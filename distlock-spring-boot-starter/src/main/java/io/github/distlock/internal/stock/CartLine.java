package io.github.distlock.internal.stock;

import org.jspecify.annotations.Nullable;

/**
 * One item of a cart, bound to a segment of one generation.
 *
 * @param segment or the mirror of an item that has a ledger
 * @param owner what tells its record from those of all other carts
 */
public record CartLine(
        String item,
        long quantity,
        String segment,
        String owner,
        @Nullable String buyer) {
    public String attempt() {
        return owner.substring(0, owner.indexOf(':'));
    }

    public String orderId() {
        return owner.substring(owner.indexOf(':') + 1);
    }

    /** That of its segment. */
    public String generation() {
        return segment.split(":", -1)[3];
    }

    public String key() {
        return segment + "#" + owner;
    }
}
