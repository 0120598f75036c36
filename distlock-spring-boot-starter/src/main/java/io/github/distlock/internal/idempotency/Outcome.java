package io.github.distlock.internal.idempotency;

import io.github.distlock.internal.idempotency.result.StoredResult;
import io.github.distlock.internal.idempotency.value.Classes;
import org.jspecify.annotations.Nullable;

/**
 * What a run leaves for its repeats.
 *
 * @param returned whether the result is the run's own. One that threw has none, and may commit all the same
 * @param isPending whether that result has yet to pass {@code unless}, and to be encoded
 */
record Outcome(
        Request request,
        boolean returned,
        boolean isPending,
        @Nullable Object result,
        StoredResult stored) {

    /** It encodes the result at once, before the caller can change it. */
    static Outcome of(Request request, @Nullable Object result) {
        return new Outcome(request, true, false, result, request.encode(result));
    }

    static Outcome pending(Request request, @Nullable Object result) {
        return new Outcome(request, true, true, result, StoredResult.NOT_KEPT);
    }

    /** That of an earlier call. */
    static Outcome found(Request request, StoredResult stored) {
        return new Outcome(request, false, false, null, stored);
    }

    static Outcome none(Request request) {
        return found(request, StoredResult.NOT_KEPT);
    }

    /** Whether it is Kotlin's {@code Result.failure}. */
    static boolean isFailure(@Nullable Object result) {
        Object value = Classes.unboxed(result);
        return value != null && value.getClass().getName().equals("kotlin.Result$Failure");
    }

    /** What a duplicate gets before the record is complete. */
    @Nullable
    Object answer(Request given) {
        Request duplicate = given.provisional();
        duplicate.checkSameAs(request.fingerprint().digest(), "");
        if (stored.isKept() || !returned) {
            return duplicate.decode(stored);
        }
        duplicate.onReplay().run();
        return result;
    }
}
