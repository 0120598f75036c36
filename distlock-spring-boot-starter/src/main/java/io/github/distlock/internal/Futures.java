package io.github.distlock.internal;

import io.github.distlock.DistlockException;
import io.github.distlock.OutcomeUnknownException;
import io.github.distlock.StoreUnavailableException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/** The bridge from the asynchronous core to callers that block. */
public final class Futures {

    private Futures() {}

    /**
     * Waits for a future that has a deadline of its own. An interrupt does not end the wait, since the outcome would
     * then be unknown; the flag is kept.
     */
    public static <T extends @Nullable Object> T await(CompletableFuture<T> future) {
        try {
            return future.join();
        } catch (CompletionException e) {
            throw rethrow(fromHere(cause(e)));
        }
    }

    /** As {@link #await}, for a step after which a retry is safe whether or not it ran. */
    public static <T> T awaitHarmless(CompletableFuture<T> step) {
        try {
            return await(step);
        } catch (OutcomeUnknownException e) {
            throw new StoreUnavailableException("Redis did not answer in time", e);
        }
    }

    /** The failure itself, without the wrapper that a dependent stage adds. */
    public static Throwable cause(Throwable failure) {
        return failure instanceof CompletionException && failure.getCause() != null ? failure.getCause() : failure;
    }

    /** Points an exception that was made on an I/O thread at the caller's code. */
    public static Throwable fromHere(Throwable failure) {
        return failure instanceof DistlockException ? failure.fillInStackTrace() : failure;
    }

    /** Throws any exception as it is, so that a method's checked exceptions pass through a lambda. */
    @SuppressWarnings("unchecked")
    public static <E extends Throwable> RuntimeException rethrow(Throwable failure) throws E {
        throw (E) failure;
    }

    /** All the results, in order, once every future has ended. */
    public static <T> CompletableFuture<List<T>> all(List<CompletableFuture<T>> futures) {
        return CompletableFuture.allOf(futures.toArray(CompletableFuture<?>[]::new))
                .thenApply(done -> futures.stream().map(CompletableFuture::join).toList());
    }
}
