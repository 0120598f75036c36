package io.github.distlock.internal;

import static java.util.concurrent.CompletableFuture.failedFuture;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.github.distlock.DistlockException;
import io.github.distlock.OutcomeUnknownException;
import io.github.distlock.StoreUnavailableException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The bridge from the asynchronous core to callers that block. */
public final class Futures {
    private Futures() {}

    /**
     * Waits for a future that has a deadline of its own. An interrupt does not end the wait, since the outcome would
     * then be unknown; the flag is kept.
     */
    public static <T extends @Nullable Object> T await(CompletableFuture<T> future) {
        blockUninterruptibly(future);
        try {
            return future.join();
        } catch (CompletionException e) {
            throw rethrow(fromHere(cause(e)));
        }
    }

    public static void blockUninterruptibly(CompletableFuture<?> future) {
        if (future.isDone()) {
            return;
        }
        CountDownLatch end = endOf(future);
        boolean interrupted = false;
        while (!future.isDone()) {
            try {
                if (interrupted) {
                    // A pool that has been stopped refuses every managed wait.
                    end.await();
                } else {
                    block(end, Long.MAX_VALUE);
                }
            } catch (InterruptedException e) {
                interrupted = true;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    public static void blockUntilDone(CompletableFuture<?> future) throws InterruptedException {
        if (!future.isDone()) {
            block(endOf(future), Long.MAX_VALUE);
        }
    }

    /** An interrupt ends the wait, and the flag is kept. */
    public static void awaitAtMost(CompletableFuture<?> future, Duration time) {
        try {
            block(endOf(future), time.toNanos());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    static CountDownLatch endOf(CompletableFuture<?> future) {
        CountDownLatch end = new CountDownLatch(1);
        future.whenComplete((value, failure) -> end.countDown());
        return end;
    }

    /**
     * The one place where a caller's thread waits. A future's own {@code join} would run a fork-join pool's queued tasks
     * on it meanwhile, and they would see its locks and its transaction.
     */
    static void block(CountDownLatch end, long nanos) throws InterruptedException {
        ForkJoinPool.ManagedBlocker wait = new ForkJoinPool.ManagedBlocker() {
            @Override
            public boolean block() throws InterruptedException {
                if (nanos == Long.MAX_VALUE) {
                    end.await();
                } else {
                    end.await(nanos, NANOSECONDS);
                }
                return true;
            }

            @Override
            public boolean isReleasable() {
                return end.getCount() == 0;
            }
        };
        try {
            // Lets the pool start a spare thread, since the lock's holder may need that pool to finish.
            ForkJoinPool.managedBlock(wait);
        } catch (RejectedExecutionException noSpareThread) {
            wait.block();
        }
    }

    /** As {@link #await}, for a {@link #retryable} step. */
    public static <T> T awaitRetryable(CompletableFuture<T> step) {
        return await(retryable(step));
    }

    /** For a step after which a retry is safe whether or not it ran, so that its outcome is never unknown. */
    public static <T> CompletableFuture<T> retryable(CompletableFuture<T> step) {
        return recover(
                step,
                OutcomeUnknownException.class,
                e -> failedFuture(new StoreUnavailableException("Redis did not answer in time", e)));
    }

    /** For a step after which an outage leaves a part of the call done. */
    public static <T> CompletableFuture<T> halfway(CompletableFuture<T> step, Supplier<String> message) {
        return recover(
                step,
                StoreUnavailableException.class,
                e -> failedFuture(new OutcomeUnknownException(message.get(), e)));
    }

    /** A {@code catch} clause for a future. */
    public static <T, E extends Throwable> CompletableFuture<T> recover(
            CompletableFuture<T> step, Class<E> type, Function<E, CompletableFuture<T>> handler) {
        return step.exceptionallyCompose(
                failure -> type.isInstance(cause(failure)) ? handler.apply(type.cast(cause(failure))) : step);
    }

    /** The failure itself, without the wrapper that a dependent stage adds. */
    public static Throwable cause(Throwable failure) {
        return failure instanceof CompletionException && failure.getCause() != null ? failure.getCause() : failure;
    }

    /** Points an exception that was made on an I/O thread at the caller's code. */
    public static Throwable fromHere(Throwable failure) {
        return failure instanceof DistlockException
                        || failure instanceof IllegalArgumentException
                        || failure instanceof IllegalStateException
                ? failure.fillInStackTrace()
                : failure;
    }

    /** Throws any exception as it is, so that a method's checked exceptions pass through a lambda. */
    @SuppressWarnings("unchecked")
    public static <E extends Throwable> RuntimeException rethrow(Throwable failure) throws E {
        throw (E) failure;
    }

    /** The step's future, or a failed one if the step throws. */
    public static <T extends @Nullable Object> CompletableFuture<T> attempt(Supplier<CompletableFuture<T>> step) {
        try {
            return step.get();
        } catch (RuntimeException e) {
            return failedFuture(e);
        }
    }

    /** All the results, in order, once every future has ended. */
    public static <T> CompletableFuture<List<T>> all(List<CompletableFuture<T>> futures) {
        return CompletableFuture.allOf(futures.toArray(CompletableFuture<?>[]::new))
                .thenApply(done -> futures.stream().map(CompletableFuture::join).toList());
    }
}
