package io.github.distlock.internal.lock;

import static io.github.distlock.testing.Conditions.eventually;
import static io.github.distlock.testing.Conditions.finish;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.runAsync;
import static java.util.concurrent.CompletableFuture.supplyAsync;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNoException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.github.distlock.idempotency.Idempotent;
import io.github.distlock.lock.DistributedLock;
import io.github.distlock.lock.LockBusyException;
import io.github.distlock.lock.LockContext;
import io.github.distlock.lock.LockHandle;
import io.github.distlock.lock.LockOptions;
import io.github.distlock.lua.LuaCall;
import io.github.distlock.stock.StockOptions;
import io.github.distlock.testing.App;
import io.github.distlock.testing.Database;
import io.github.distlock.testing.Locked;
import io.github.distlock.testing.OnRedis;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinWorkerThread;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.transaction.support.TransactionTemplate;

/** A holder on the common pool queues a task and then waits for distlock, while the pool's other threads are busy. */
class SharedPoolIT extends OnRedis {
    private static final int ROUNDS = 10;

    private App app;
    private Locked locked;
    private Database.Counter counter;

    @BeforeEach
    void start() {
        app = app(Database.class, Locked.class, Others.class);
        locked = app.get(Locked.class);
        counter = app.get(Database.Counter.class);
        assertThat(ForkJoinPool.getCommonPoolParallelism()).isEqualTo(3);
    }

    private void occupyTwoThreads() {
        Semaphore ended = new Semaphore(0);
        closing(() -> ended.release(2));
        for (int busy = 0; busy < 2; busy++) {
            CompletableFuture<Boolean> started = new CompletableFuture<>();
            submit(busy, () -> {
                started.complete(true);
                ended.acquireUninterruptibly();
            });
            finish(started);
        }
    }

    /** JDK 17's pool overlooks a task that arrives while a thread goes idle, for as long as the others stay busy. */
    private static CompletableFuture<?> submit(int busy, Runnable task) {
        eventually(() -> assertThat(busyWorkers()).isEqualTo(busy));
        return runAsync(task);
    }

    /** The pool's own count is an estimate, which can stay too low for the rest of a JVM's life. */
    private static long busyWorkers() {
        ForkJoinPool pool = ForkJoinPool.commonPool();
        return Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> thread instanceof ForkJoinWorkerThread worker && pool.equals(worker.getPool()))
                .filter(worker -> !pool.equals(LockSupport.getBlocker(worker)))
                .count();
    }

    static Stream<String> waits() {
        return Stream.of(
                "lock",
                "extend",
                "force",
                "script",
                "joined script",
                "joined future",
                "get",
                "timed get",
                "stock",
                "idempotent");
    }

    @ParameterizedTest
    @MethodSource("waits")
    void aQueuedTaskWaitsForTheHoldersLock(String wait) {
        occupyTwoThreads();
        for (int round = 0; round < ROUNDS; round++) {
            whileHolding(locked::run, () -> locked.run(counter::increment), () -> {
                        int read = counter.read();
                        waitFor(wait);
                        counter.jdbc().update("update counter set n = ?", read + 1);
                    })
                    .join();
        }
        assertThat(counter.read()).isEqualTo(2 * ROUNDS);
    }

    @ParameterizedTest
    @MethodSource("waits")
    void aQueuedTaskThatThrowsRollsItsOwnTransactionBack(String wait) {
        occupyTwoThreads();
        Runnable failing = () -> app.get(TransactionTemplate.class).executeWithoutResult(status -> {
            counter.increment();
            throw new IllegalStateException("own");
        });
        for (int round = 0; round < ROUNDS; round++) {
            // The commit's check is a wait too.
            CompletableFuture<?> task = whileHolding(locked::transact, failing, () -> waitFor(wait));
            assertThatThrownBy(() -> finish(task)).hasMessage("own");
        }
        assertThat(counter.read()).isZero();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aTaskThatThePoolRunsInsideAJoinDoesNotReenter(boolean underAnotherLock) {
        occupyTwoThreads();
        Runnable deposit = () -> locked.run(counter::increment);
        finish(submit(
                2,
                () -> locked.run(() -> {
                    Thread holder = Thread.currentThread();
                    Throwable refusal = supplyAsync(() -> {
                                assertThat(Thread.currentThread()).isSameAs(holder);
                                return catchThrowable(
                                        underAnotherLock
                                                ? () -> app.locks().run(LockOptions.key("other"), lock -> deposit.run())
                                                : deposit::run);
                            })
                            .join();
                    assertThat(refusal).isInstanceOf(LockBusyException.class);
                    deposit.run();
                })));
        assertThat(counter.read()).isOne();
    }

    @Test
    void norDoesAnotherCallersCallbackThatAHolderSetsOff() {
        CompletableFuture<String> shared = new CompletableFuture<>();
        CompletableFuture<Void> other = shared.thenRun(() -> locked.run(counter::increment));
        locked.run(() -> {
            shared.complete("done");
            shared.thenRun(() -> locked.run(counter::increment));
        });
        assertThatThrownBy(() -> finish(other)).isInstanceOf(LockBusyException.class);
        assertThat(counter.read()).as("the holder's own callback").isOne();
    }

    @Test
    void waitersLeaveThePoolAThreadForTheHoldersWork() {
        List<CompletableFuture<Integer>> calls = IntStream.range(0, 20)
                .mapToObj(i -> supplyAsync(() -> locked.future(() -> supplyAsync(counter::increment)))
                        .thenCompose(call -> call))
                .toList();
        assertThat(calls.stream().map(call -> finish(call))).hasSize(20).doesNotHaveDuplicates();
    }

    @Test
    void aCallersFutureStillTimesOutAndHeedsAnInterrupt() throws Exception {
        CompletableFuture<String> work = new CompletableFuture<>();
        CompletableFuture<String> call = locked.future(() -> work);
        assertThatThrownBy(() -> call.get(1, TimeUnit.MILLISECONDS)).isInstanceOf(TimeoutException.class);
        Thread.currentThread().interrupt();
        assertThatThrownBy(call::get).isInstanceOf(InterruptedException.class);
        work.complete("done");
        assertThat(call.get(1, TimeUnit.MINUTES)).isEqualTo("done");
    }

    @Test
    void aPoolThatMayStartNoSpareThreadStillWaits() {
        ForkJoinPool full = new ForkJoinPool(
                1, ForkJoinPool.defaultForkJoinWorkerThreadFactory, null, false, 1, 1, 1, null, 1, TimeUnit.MINUTES);
        closing(full::shutdownNow);
        LockHandle holder = app.locks().acquire(LockOptions.key("k"));
        Future<?> waiter = runAsync(() -> locked.run(counter::increment), full);
        app.awaitWaiters(1);
        holder.close();
        finish(waiter);
        assertThat(counter.read()).isOne();
        awaitNoLocks();
    }

    /** Gives the task, once the holder has finished. */
    private CompletableFuture<?> whileHolding(Executor lock, Runnable task, Runnable then) {
        AtomicReference<CompletableFuture<?>> queued = new AtomicReference<>();
        CompletableFuture<?> holder = submit(
                2,
                () -> lock.execute(() -> {
                    queued.set(runAsync(task));
                    then.run();
                }));
        finish(holder);
        return queued.get();
    }

    private void waitFor(String wait) {
        LuaCall script = LuaCall.source("return 1");
        switch (wait) {
            case "lock" -> app.locks().run(LockOptions.key("other"), lock -> {});
            case "extend" -> LockContext.current().extend(ofSeconds(60));
            case "force" -> app.locks().forceRelease(LockOptions.key("other"));
            case "script" -> app.lua().execute(script, Long.class);
            case "joined script" ->
                app.lua().executeAsync(script, Long.class).thenApply(one -> one).join();
            case "joined future" -> app.get(Others.class).future().join();
            case "get" -> assertThatNoException().isThrownBy(app.lua().executeAsync(script, Long.class)::get);
            case "timed get" ->
                assertThatNoException()
                        .isThrownBy(
                                () -> app.lua().executeAsync(script, Long.class).get(1, TimeUnit.MINUTES));
            case "stock" -> app.stock().create("item", 1, StockOptions.segments(1));
            default -> app.get(Others.class).once(UUID.randomUUID());
        }
    }

    static class Others {
        @DistributedLock(key = "'other'")
        public CompletableFuture<String> future() {
            return completedFuture("done");
        }

        @Idempotent(name = "once", key = "#id")
        public void once(UUID id) {}
    }
}
