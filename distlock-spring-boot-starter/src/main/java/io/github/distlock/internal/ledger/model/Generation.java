package io.github.distlock.internal.ledger.model;

import io.github.distlock.internal.Digests;
import io.github.distlock.internal.stock.SaleWindow;
import java.util.List;
import java.util.Locale;

/**
 * An item in the ledger, from its creation to its deletion.
 *
 * @param id 16 hex digits, with which the ids of all its rows begin
 * @param limit the most units for one buyer, or 0
 */
public record Generation(String item, String id, int limit, SaleWindow window) {
    /** The rows over which its units are spread. Stored rows depend on it, so it never changes. */
    public static final int GUARDS = 32;

    /** The same seed always gives the same id. */
    public static String idFrom(String seed) {
        return Digests.of(List.of(seed)).substring(0, 16);
    }

    /** The id of a guard's row. */
    public String guard(int guard) {
        return id + (guard < 10 ? "0" : "") + guard;
    }

    /** The id of the movement with this number, and of its row. */
    public String movement(long number) {
        return String.format(Locale.ROOT, "%s%016d", id, number);
    }

    /** The number in the id of one of its movements. It is 0 for any other text. */
    public long numberOf(String movement) {
        return movement.matches(id + "[0-9]{16}") ? Long.parseLong(movement.substring(id.length())) : 0;
    }
}
