package io.github.distlock.internal;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/** Time and threads. Instants are nanoseconds since the scheduler was made, so they compare with plain operators. */
public interface Scheduler {
    long now();

    /** Runs a short task, which must not block, at the given instant. */
    Future<?> at(Timer kind, long instant, Runnable task);

    /** Runs a task that may block, such as the application's own code. */
    void offload(Runnable task);

    /** The same outcome, but on a thread where the application's code may block. */
    default <T extends @Nullable Object> CompletableFuture<T> offloaded(CompletableFuture<T> future) {
        return future.isDone() ? future : future.whenCompleteAsync((value, failure) -> {}, this::offload);
    }

    /** As {@link #at}, but the timer is dropped when the future ends. */
    default void unlessDone(CompletableFuture<?> future, Timer kind, long instant, Runnable task) {
        if (!future.isDone()) {
            Future<?> timer = at(kind, instant, task);
            future.whenComplete((value, failure) -> timer.cancel(false));
        }
    }

    /** Completes after so long, on the timer's thread. */
    default CompletableFuture<Boolean> pause(Timer kind, long nanos) {
        CompletableFuture<Boolean> over = new CompletableFuture<>();
        after(kind, nanos, () -> over.complete(true));
        return over;
    }

    default Future<?> after(Timer kind, long nanos, Runnable task) {
        return at(kind, now() + nanos, task);
    }
}
