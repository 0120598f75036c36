package io.github.distlock.internal;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * A future for the application. A thread that joins an ordinary one runs its default executor's queued tasks meanwhile,
 * inside whatever lock and transaction it has. This one hides that executor, so the thread only waits.
 */
public final class CallersFuture<T extends @Nullable Object> extends CompletableFuture<T> {

    /** Ends as the source does. Cancelling it leaves the source alone. */
    public static <T extends @Nullable Object> CompletableFuture<T> of(CompletableFuture<T> source) {
        CompletableFuture<T> future = new CallersFuture<>();
        source.whenComplete((value, failure) -> {
            if (failure == null) {
                future.complete(value);
            } else {
                future.completeExceptionally(failure);
            }
        });
        return future;
    }

    @Override
    @SuppressWarnings("UnnecessaryMethodReference") // It is what hides the pool.
    public Executor defaultExecutor() {
        return super.defaultExecutor()::execute;
    }

    @Override
    public <U> CompletableFuture<U> newIncompleteFuture() {
        return new CallersFuture<>();
    }
}
