package io.github.distlock.internal.ledger.mirror;

import io.github.distlock.internal.redis.Reply;
import io.github.distlock.internal.stock.Deduction;
import org.jspecify.annotations.Nullable;

/**
 * What a mirror says.
 *
 * @param known whether the ledger may have an entry with the key
 * @param detail the plan of a hold, or the free units
 */
public record Answer(Verdict verdict, boolean known, String detail) {
    /** The scripts reply with these names. */
    public enum Verdict {
        HELD,
        /** Another open transaction has a hold for the same entry. Its plan leads to the rows on which that is decided. */
        SHARED,
        /** Nothing is held, since the ledger may have the entry. */
        KNOWN,
        SOLD_OUT,
        LIMIT_REACHED,
        NOT_ON_SALE,
        /** The cart's hold is gone. */
        LOST,
        SEEN,
        /** The mirror must catch up first. */
        STALE,
        /** It has ended some holds, and more are due. */
        AGAIN,
        /** Not from a script: the generation has been deleted. */
        GONE
    }

    public static final Answer GONE = new Answer(Verdict.GONE, false, "");

    static Answer of(Reply reply) {
        return new Answer(Verdict.valueOf(reply.text(0)), reply.number(1) == 1, reply.text(2));
    }

    public boolean isGranted() {
        return verdict == Verdict.HELD || verdict == Verdict.SHARED;
    }

    /** Null unless it refuses the units. */
    public Deduction.@Nullable Result refusal() {
        return verdict == Verdict.SOLD_OUT || verdict == Verdict.LIMIT_REACHED || verdict == Verdict.NOT_ON_SALE
                ? Deduction.Result.valueOf(verdict.name())
                : null;
    }
}
