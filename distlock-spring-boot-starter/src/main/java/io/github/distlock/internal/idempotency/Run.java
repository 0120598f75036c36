package io.github.distlock.internal.idempotency;

import io.github.distlock.internal.transaction.Participation;
import org.jspecify.annotations.Nullable;

/** One run of a call's work, as its store has it. It is asked for the rest once {@link #call} has ended, in whichever way. */
interface Run {
    @Nullable
    Object call(long fencingToken);

    /** Null if there is nothing to keep. */
    @Nullable
    Outcome outcome();

    /** What decides whether the outcome lasts. */
    Participation participation();
}
