package io.github.distlock.testing;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.github.distlock.OutcomeUnknownException;
import io.github.distlock.StoreUnavailableException;
import io.github.distlock.idempotency.RequestInProgressException;
import io.github.distlock.internal.Futures;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** Waiting and threads for tests. The time limits only turn a hang into a failure. */
public final class Conditions {
    private static final Duration PATIENCE = ofSeconds(60);

    private Conditions() {}

    /** Code that may throw. */
    public interface Step {
        void run() throws Exception;
    }

    /** Code for one of several threads. */
    public interface Numbered {
        void run(int index) throws Exception;
    }

    /** Repeats the assertions until they pass. */
    public static void eventually(Step assertions) {
        org.awaitility.Awaitility.await()
                .pollInSameThread()
                .pollDelay(Duration.ZERO)
                .pollInterval((polls, last) -> ofMillis(Math.min(4 + polls, 50)))
                .atMost(PATIENCE)
                .ignoreExceptions()
                .untilAsserted(assertions::run);
    }

    /** Repeats a call, as an application would, for as long as it ends in an exception that says to try again. */
    public static <T> T insist(Supplier<T> call) {
        long end = System.nanoTime() + PATIENCE.toNanos();
        while (true) {
            try {
                return call.get();
            } catch (StoreUnavailableException | OutcomeUnknownException | RequestInProgressException e) {
                if (System.nanoTime() > end) {
                    throw e;
                }
                LockSupport.parkNanos(MILLISECONDS.toNanos(20));
            }
        }
    }

    /** Repeats the assertions for a time, and fails with their first failure. */
    public static void holdsFor(Duration time, Step assertions) throws Exception {
        long end = System.nanoTime() + time.toNanos();
        do {
            assertions.run();
            LockSupport.parkNanos(MILLISECONDS.toNanos(10));
        } while (System.nanoTime() < end);
    }

    /** Blocks as a leader's work does, and sets the flag again. */
    public static void untilInterrupted() {
        try {
            new CountDownLatch(1).await();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    public static <T> CompletableFuture<T> inThread(Callable<T> task) {
        CompletableFuture<T> result = new CompletableFuture<>();
        Thread thread = new Thread(() -> {
            try {
                result.complete(task.call());
            } catch (Throwable failure) {
                result.completeExceptionally(failure);
            }
        });
        thread.setDaemon(true);
        thread.start();
        return result;
    }

    /** Starts the threads together, and waits for them all. */
    public static void inThreads(int count, Numbered task) {
        CyclicBarrier start = new CyclicBarrier(count);
        IntStream.range(0, count)
                .mapToObj(index -> inThread(() -> {
                    start.await();
                    task.run(index);
                    return true;
                }))
                .toList()
                .forEach(Conditions::finish);
    }

    /** The result, or the failure as it was thrown. */
    public static <T> T finish(Future<T> future) {
        try {
            return future.get(2 * PATIENCE.toSeconds(), SECONDS);
        } catch (ExecutionException e) {
            throw Futures.rethrow(e.getCause());
        } catch (InterruptedException | TimeoutException e) {
            throw new AssertionError(e);
        }
    }
}
