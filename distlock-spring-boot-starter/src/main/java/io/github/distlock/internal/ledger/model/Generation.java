package io.github.distlock.internal.ledger.model;

import io.github.distlock.internal.Digests;
import java.util.List;

/**
 * An item in the ledger, from its creation to its deletion.
 *
 * @param id 16 hex digits, with which the ids of all its rows begin
 * @param limit the most units for one buyer, or 0
 */
public record Generation(String item, String id, int limit) {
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
}
