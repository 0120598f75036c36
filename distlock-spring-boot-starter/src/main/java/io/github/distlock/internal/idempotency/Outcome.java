package io.github.distlock.internal.idempotency;

import io.github.distlock.internal.idempotency.result.StoredResult;
import org.jspecify.annotations.Nullable;

/**
 * What a run leaves for its repeats.
 *
 * @param returned whether the result is the run's own. One that threw has none, and may commit all the same
 */
record Outcome(Request request, boolean returned, @Nullable Object result, StoredResult stored) {
    /** It encodes the result at once, before the caller can change it. */
    static Outcome of(Request request, @Nullable Object result) {
        return new Outcome(request, true, result, request.encode(result));
    }

    /** The work is done, whatever becomes of the next steps. */
    static Outcome notEncoded(Request request, @Nullable Object result) {
        return new Outcome(request, true, result, StoredResult.NOT_KEPT);
    }

    static Outcome threw(Request request) {
        return new Outcome(request, false, null, StoredResult.NOT_KEPT);
    }

    /** What a duplicate gets while the caller's transaction is open. */
    @Nullable
    Object answer(Request duplicate) {
        duplicate.checkSameAs(request.fingerprint().digest(), "");
        return stored.isKept() || !returned ? duplicate.decode(stored) : result;
    }
}
