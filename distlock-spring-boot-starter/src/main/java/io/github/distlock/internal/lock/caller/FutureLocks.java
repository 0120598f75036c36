package io.github.distlock.internal.lock.caller;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.github.distlock.DistlockException;
import io.github.distlock.internal.CallbackPool;
import io.github.distlock.internal.CallersFuture;
import io.github.distlock.internal.Futures;
import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.lock.fence.FenceBusyException;
import io.github.distlock.internal.lock.fence.Fencing;
import io.github.distlock.internal.lock.store.LockRequest;
import io.github.distlock.lock.LockBusyException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ForkJoinTask;
import java.util.concurrent.Future;
import java.util.concurrent.RunnableScheduledFuture;
import java.util.concurrent.ScheduledFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the lock of a blocking caller until the future that its body has returned ends.
 *
 * <p>Invariant: the caller never gets that future while it is running, since a cancel would end it before its work.
 */
public final class FutureLocks {

    private final BlockingLocks locks;
    private final Scheduler scheduler;
    private final CallbackPool callbacks;

    public FutureLocks(BlockingLocks locks, Scheduler scheduler) {
        this.locks = locks;
        this.scheduler = scheduler;
        this.callbacks = new CallbackPool(scheduler);
    }

    /** For a method that is declared to return a future. */
    public @Nullable Object call(LockRequest request, Fencing fencing, Body body) {
        LockedCall call = null;
        Object result;
        try {
            call = locks.begin(request, false, fencing);
            if (call.isBusy()) {
                return whenBusy(body, call::busyException);
            }
            result = call.run(body::runAndReport);
        } catch (DistlockException e) {
            if (e instanceof FenceBusyException busy && busy.isOf(request)) {
                return whenBusy(body, () -> busy);
            } else if (call != null) {
                throw e;
            }
            return failedFuture(e);
        }
        return result == null ? finish(null, call) : follow(result, call, body.ended());
    }

    private static @Nullable Object whenBusy(Body body, Supplier<LockBusyException> refusal) {
        try {
            return body.whenBusy().apply(refusal);
        } catch (DistlockException e) {
            return failedFuture(e);
        }
    }

    /** Ends a call whose declared type promised a plain value, and gives what its caller gets. */
    public @Nullable Object finish(@Nullable Object result, LockedCall call) {
        if (!(result instanceof Future<?> || result instanceof CompletionStage<?>)) {
            call.finishNow(LazyResults.refusalOf(call.request().method(), result));
            return result;
        }
        CompletableFuture<?> own = follow(result, call, failure -> {});
        Class<?> type = result.getClass();
        // The caller's code takes the JDK's futures for an interface or a ForkJoinTask, but may need any other class.
        if (type == CallersFuture.class || type.getModule().equals(Future.class.getModule())) {
            return result instanceof ForkJoinTask<?> ? asTask(own) : own;
        }
        throw LazyResults.refusal(call.request().method(), type);
    }

    private static ForkJoinTask<?> asTask(CompletableFuture<?> future) {
        ForkJoinTask<@Nullable Object> task = ForkJoinTask.adapt(future::join);
        future.whenComplete((value, failure) -> {
            if (failure == null) {
                task.complete(value);
            } else {
                task.completeExceptionally(failure);
            }
        });
        return task;
    }

    private CompletableFuture<?> follow(Object work, LockedCall call, Consumer<@Nullable Throwable> ended) {
        CompletableFuture<@Nullable Object> own = new CallersFuture<>();
        (work instanceof CompletionStage<?> stage ? stage : endOf((Future<?>) work, call))
                .whenComplete((value, thrown) -> {
                    Throwable failure = thrown == null
                            ? LazyResults.refusalOf(call.request().method(), value)
                            : Futures.cause(thrown);
                    ended.accept(failure);
                    callbacks.deliver(call.finish(failure)).thenAccept(ending -> {
                        if (ending == null) {
                            own.complete(value);
                        } else {
                            own.completeExceptionally(ending);
                        }
                    });
                });
        return own;
    }

    /** A plain future calls nobody back, so a worker thread waits for it. */
    private CompletionStage<?> endOf(Future<?> future, LockedCall call) {
        if (future instanceof ScheduledFuture<?>
                && !(future instanceof RunnableScheduledFuture<?> task
                        && !task.isPeriodic()
                        && task.getDelay(NANOSECONDS) <= 0)) {
            // A schedule may be far off, or never end.
            future.cancel(false);
            call.finishNow(LazyResults.refusal(call.request().method(), ScheduledFuture.class));
        }
        CompletableFuture<@Nullable Object> outcome = new CompletableFuture<>();
        scheduler.offload(() -> {
            try {
                outcome.complete(future.get());
            } catch (ExecutionException e) {
                outcome.completeExceptionally(requireNonNullElse(e.getCause(), e));
            } catch (InterruptedException | RuntimeException e) {
                outcome.completeExceptionally(e);
            }
        });
        return outcome;
    }
}
