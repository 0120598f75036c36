package io.github.distlock.idempotency;

import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ParameterizedTypeReference;

/** Does what {@link Idempotent} does, for code that cannot be annotated. Both use the same records. */
public interface IdempotencyTemplate {

    /**
     * Runs the work once for the key, and gives later calls the first result.
     *
     * @throws RequestInProgressException if another call with the key is still running
     * @throws RequestMismatchException if the key was used with another fingerprint
     */
    <T extends @Nullable Object> T execute(IdempotencyOptions options, Class<T> type, Supplier<T> work);

    /** The same for a generic result, such as {@code List<Receipt>}. */
    <T extends @Nullable Object> T execute(
            IdempotencyOptions options, ParameterizedTypeReference<T> type, Supplier<T> work);

    /**
     * Deletes the key's record, so that the next call runs. A call that is still running after the options' {@code waitTime}
     * is left alone.
     *
     * @return whether it deleted the record of a completed call, or a damaged one
     */
    boolean forget(IdempotencyOptions options);
}
