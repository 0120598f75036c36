package io.github.distlock.internal.idempotency;

import io.github.distlock.internal.transaction.Participation;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.core.log.LogAccessor;

/**
 * One run of a call's work. Unless a subclass adds a record, the only one is in Redis, and so is written after the commit. It is
 * asked for the rest once {@link #call} has ended, in whichever way.
 */
class Run {
    private static final LogAccessor log = new LogAccessor(Run.class);

    private final Request request;
    private final Work work;
    private volatile @Nullable Outcome outcome;

    /**
     * What a first call runs.
     *
     * @param body runs it, with the given advice right around the application's own code
     * @param dropsResult asked once the body has returned. If it is true, the key is free again
     */
    record Work(
            Function<BodyAdvice, @Nullable Object> body,
            Predicate<@Nullable Object> dropsResult,
            Participation participation) {}

    Run(Request request, Work work) {
        this.request = request;
        this.work = work;
    }

    @Nullable
    Object call(long fencingToken) {
        Object result = work.body().apply(BodyAdvice.NONE);
        outcome = Outcome.notEncoded(request, result);
        keep(result);
        return result;
    }

    /** What decides whether the outcome lasts. */
    Participation participation() {
        return work.participation();
    }

    /** Null if there is nothing to keep. */
    final @Nullable Outcome outcome() {
        return outcome;
    }

    final void setOutcome(@Nullable Outcome outcome) {
        this.outcome = outcome;
    }

    /** Makes the result the outcome, unless the call drops it. */
    final @Nullable Outcome keep(@Nullable Object result) {
        outcome = drops(result) ? null : Outcome.of(request, result);
        return outcome;
    }

    private boolean drops(@Nullable Object result) {
        try {
            return work.dropsResult().test(result);
        } catch (RuntimeException e) {
            log.warn(e, "The result of " + request + " is kept, since its unless failed: " + e.getMessage());
            return false;
        }
    }
}
