package io.github.distlock.internal.transaction;

import org.jspecify.annotations.Nullable;

/**
 * How one call stands to the transaction that its caller has open.
 *
 * @param callers null if the caller has none that the work can be part of
 */
public record Participation(Kind kind, @Nullable Transaction callers) {
    static final Participation ALONE = new Participation(Kind.FREE, null);

    /** What the method's own {@code @Transactional} does with the caller's transaction. */
    public enum Kind {
        JOINS,
        NESTS,
        SUSPENDS,
        /** It has none, or one on another manager. */
        FREE
    }
}
