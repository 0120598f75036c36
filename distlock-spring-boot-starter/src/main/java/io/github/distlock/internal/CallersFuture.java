package io.github.distlock.internal;

import static java.util.Objects.requireNonNullElseGet;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * A future for the application. A thread of a fork-join pool that joins an ordinary one runs the pool's queued tasks
 * meanwhile, inside whatever lock and transaction it has. With this one, and those derived from it, it only waits.
 */
public final class CallersFuture<T extends @Nullable Object> extends CompletableFuture<T> {

    /** Kept, so that a caller who polls does not pile up callbacks. */
    private volatile @Nullable CountDownLatch end;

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
    public T join() {
        Futures.blockUninterruptibly(this);
        return super.join();
    }

    @Override
    public T get() throws InterruptedException, ExecutionException {
        Futures.blockUntilDone(this);
        return super.get();
    }

    @Override
    public T get(long timeout, TimeUnit unit) throws InterruptedException, ExecutionException, TimeoutException {
        if (!isDone()) {
            CountDownLatch awaited = requireNonNullElseGet(end, () -> Futures.endOf(this));
            end = awaited;
            Futures.block(awaited, unit.toNanos(timeout));
        }
        return super.get(0, unit);
    }

    @Override
    public <U> CompletableFuture<U> newIncompleteFuture() {
        return new CallersFuture<>();
    }
}
