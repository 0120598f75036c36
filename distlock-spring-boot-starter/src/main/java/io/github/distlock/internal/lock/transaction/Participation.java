package io.github.distlock.internal.lock.transaction;

import io.github.distlock.internal.lock.engine.TransactionTally;
import org.jspecify.annotations.Nullable;

/**
 * How one call stands to the transaction that its caller has open, and so what decides whether its work lasts.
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

    /** What has become of a call's work when the call returns. */
    public enum Fate {
        LASTS,
        UNDONE,
        UP_TO_CALLER
    }

    public Fate fate(TransactionTally.Ends began) {
        if (kind == Kind.JOINS) {
            return Fate.UP_TO_CALLER;
        }
        if (kind != Kind.NESTS && began.committed()) {
            return Fate.LASTS;
        }
        if (!began.savepointReleased() && (began.savepointRolledBack() || (kind != Kind.NESTS && began.rolledBack()))) {
            return Fate.UNDONE;
        }
        // If REQUIRES_NEW began nothing, its advice is outside ours, and the open transaction is the method's own.
        return callers == null || (kind == Kind.SUSPENDS && began.beganAny()) ? Fate.LASTS : Fate.UP_TO_CALLER;
    }
}
