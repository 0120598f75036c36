package io.github.distlock.internal.jdbc;

import io.github.distlock.internal.Digests;
import java.util.List;
import java.util.Locale;

/** One of distlock's tables. */
enum Table {
    FENCE("used_at"),
    IDEMPOTENCY("expires_at");

    private final String ageColumn;

    Table(String ageColumn) {
        this.ageColumn = ageColumn;
    }

    /** A row's primary key. A digest is short, and no collation takes two of them for the same. */
    static String idOf(String name) {
        return Digests.of(List.of(name));
    }

    /** What a row shows to people, in characters that every database can hold. */
    static String labelOf(String name) {
        String label = name.replaceAll("[^ -~]", "?");
        return label.substring(0, Math.min(label.length(), 255));
    }

    String name(String prefix) {
        return prefix + name().toLowerCase(Locale.ROOT);
    }

    /** The indexed time by which the clean-up goes. */
    String ageColumn() {
        return ageColumn;
    }
}
