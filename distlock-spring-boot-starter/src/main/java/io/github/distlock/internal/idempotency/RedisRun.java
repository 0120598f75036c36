package io.github.distlock.internal.idempotency;

import io.github.distlock.internal.transaction.Participation;
import org.jspecify.annotations.Nullable;

/** A run whose only record is in Redis, and so is written after the commit. */
final class RedisRun implements Run {
    private final Request request;
    private final Work work;
    private @Nullable Outcome outcome;

    RedisRun(Request request, Work work) {
        this.request = request;
        this.work = work;
    }

    @Override
    public @Nullable Object call(long fencingToken) {
        Object result = work.body().apply(BodyAdvice.NONE);
        outcome = Outcome.notEncoded(request, result);
        outcome = work.drops(request, result) ? null : Outcome.of(request, result);
        return result;
    }

    @Override
    public @Nullable Outcome outcome() {
        return outcome;
    }

    @Override
    public Participation participation() {
        return work.participation();
    }
}
