package io.github.distlock.internal.stock;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.Timer;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** Runs asynchronous tasks one at a time, in the order of their arrival. */
final class SerialQueue {
    private CompletableFuture<?> tail = completedFuture(true);

    /**
     * Each turn is a dependent stage of the one before, so a long queue of tasks that end at once does not grow the stack.
     *
     * @param late thrown if the turn has not come by the deadline
     */
    <T> CompletableFuture<T> run(
            Scheduler clock, long deadline, Supplier<RuntimeException> late, Supplier<CompletableFuture<T>> task) {
        CompletableFuture<Boolean> queued = new CompletableFuture<>();
        CompletableFuture<?> turn;
        CompletableFuture<T> result;
        synchronized (this) {
            turn = CompletableFuture.allOf(tail, queued);
            result = turn.thenCompose(ours -> task.get());
            tail = CompletableFuture.allOf(tail, result).handle((done, failure) -> true);
        }
        queued.complete(true);
        clock.unlessDone(turn, Timer.WAIT_TIME, deadline, () -> turn.completeExceptionally(late.get()));
        return result;
    }
}
