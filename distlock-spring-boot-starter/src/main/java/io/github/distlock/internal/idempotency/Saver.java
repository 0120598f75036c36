package io.github.distlock.internal.idempotency;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.MINUTES;

import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.Timer;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.core.log.LogAccessor;

/** Has runs {@linkplain Run#save save} their outcomes. The work is done by then, so a failure is retried in the background, and not thrown. */
final class Saver {
    private static final LogAccessor log = new LogAccessor(Saver.class);
    private static final long FIRST_PAUSE = MILLISECONDS.toNanos(500);

    /** Longer than a database's failover. */
    private static final long PATIENCE = MINUTES.toNanos(10);

    private final Scheduler scheduler;
    private final BooleanSupplier closed;
    private CompletableFuture<?> lastRetry = completedFuture(true);

    Saver(Scheduler scheduler, BooleanSupplier closed) {
        this.scheduler = scheduler;
        this.closed = closed;
    }

    /** It tries once on this thread. The future ends when there will be no more tries. */
    CompletableFuture<Boolean> save(Request request, Run run, @Nullable Outcome outcome) {
        long until =
                scheduler.now() + Math.min(PATIENCE, request.options().getTtl().toNanos());
        return save(request, run, outcome, FIRST_PAUSE, until);
    }

    private CompletableFuture<Boolean> save(
            Request request, Run run, @Nullable Outcome outcome, long pause, long until) {
        try {
            run.save(outcome);
            return completedFuture(true);
        } catch (RuntimeException e) {
            boolean again = run.savesFromAnyThread() && scheduler.now() + pause < until && !closed.getAsBoolean();
            if (pause == FIRST_PAUSE || !again) {
                log.warn(
                        e,
                        "The table could not be told how " + request + " has ended, so only Redis knows"
                                + (again ? " until a retry succeeds: " : ": ") + e.getMessage());
            }
            return again
                    ? scheduler
                            .pause(Timer.RETRY, pause)
                            .thenCompose(over -> inTurn(() -> save(request, run, outcome, 2 * pause, until)))
                    : completedFuture(false);
        }
    }

    /** One at a time, so that they take few threads and connections from a database that is in trouble. */
    private synchronized CompletableFuture<Boolean> inTurn(Supplier<CompletableFuture<Boolean>> retry) {
        CompletableFuture<CompletableFuture<Boolean>> tried =
                lastRetry.handleAsync((last, failure) -> retry.get(), scheduler::offload);
        lastRetry = tried;
        return tried.thenCompose(Function.identity());
    }
}
