package io.github.distlock.internal.lock;

import static io.github.distlock.testing.Conditions.finish;
import static io.github.distlock.testing.Conditions.inThreads;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.distlock.lock.DistributedLock;
import io.github.distlock.lock.LockBusyException;
import io.github.distlock.lock.LockContext;
import io.github.distlock.lock.LockHandle;
import io.github.distlock.lock.LockLostException;
import io.github.distlock.lock.LockOptions;
import io.github.distlock.testing.App;
import io.github.distlock.testing.OnRedis;
import java.io.IOException;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

class AsyncLockIT extends OnRedis {
    private App app;
    private Work work;

    @BeforeEach
    void start() {
        app = app(Work.class, "distlock.lock.watchdog-timeout=1h");
        work = app.get(Work.class);
    }

    @Test
    void aFutureHoldsTheLockToItsEndEvenIfTheCallerCancels() {
        CompletableFuture<String> running = new CompletableFuture<>();
        work.future(running).cancel(true);
        assertThat(running).isNotDone();
        assertThatThrownBy(() -> finish(work.future(completedFuture("same thread"))))
                .isInstanceOf(LockBusyException.class);
        running.complete("done");
        awaitNoLocks();
    }

    @Test
    void aFutureEndsAfterTheReleaseWithItsValueItsFailureOrTheLoss() {
        assertThat(finish(work.future(completedFuture("value")))).isEqualTo("value");
        assertThatThrownBy(() -> finish(work.future(failedFuture(new IOException()))))
                .isInstanceOf(IOException.class);
        assertThat(redis.keys("lock:*")).isEmpty();
        CompletableFuture<String> running = new CompletableFuture<>();
        CompletableFuture<String> result = work.future(running);
        redis.call("DEL", "lock:k");
        running.complete("value");
        assertThatThrownBy(() -> finish(result)).isInstanceOf(LockLostException.class);
    }

    @Test
    void plainFuturesRunOneAtATime() {
        ExecutorService pool = Executors.newFixedThreadPool(4);
        closing(pool::shutdownNow);
        AtomicInteger inside = new AtomicInteger();
        Callable<Integer> task = () -> {
            int others = inside.getAndIncrement();
            redis.call("PING");
            return Math.max(others, inside.decrementAndGet());
        };
        inThreads(4, thread -> {
            for (int i = 0; i < 25; i++) {
                assertThat(finish(work.plain(() -> pool.submit(task)))).isZero();
            }
        });
        assertThat(redis.keys("lock:*")).isEmpty();
    }

    @Test
    void aPlainFutureKeepsItsLockPastACancelAndEndsWithItsFailure() {
        FutureTask<Integer> pending = new FutureTask<>(() -> 1);
        work.plain(() -> pending).cancel(true);
        assertThat(pending).isNotDone();
        assertThat(redis.keys("lock:*")).containsExactly("lock:k");
        pending.run();
        FutureTask<Integer> failed = new FutureTask<>(() -> {
            throw new IOException();
        });
        failed.run();
        assertThatThrownBy(() -> finish(work.plain(() -> failed))).isInstanceOf(IOException.class);
        assertThat(redis.keys("lock:*")).isEmpty();
    }

    @Test
    void anAsyncMethodLocksOnItsOwnThread() {
        LockHandle holder = app.locks().acquire(LockOptions.key("k"));
        CompletableFuture<Thread> call = work.async();
        app.awaitWaiters(1);
        holder.close();
        assertThat(finish(call)).isNotSameAs(Thread.currentThread());
    }

    @Test
    void aMonoLocksForEachSubscriptionAndHasItsHandleInTheContext() {
        Mono<Long> token = work.mono(Mono.deferContextual(
                context -> Mono.just(context.get(LockHandle.class).fencingToken())));
        assertThat(app.engine().usage().isIdle()).isTrue();
        assertThat(token.block()).isLessThan(token.block());
        assertThat(redis.keys("lock:*")).isEmpty();
    }

    @Test
    void aMonoWaitsWithoutBlockingAndACancelledWaitLeavesNothing(CapturedOutput log) {
        LockHandle holder = app.locks().acquire(LockOptions.key("k"));
        Disposable cancelled = work.mono(Mono.just(1L)).subscribe();
        Future<Long> patient = work.mono(Mono.just(2L)).toFuture();
        app.awaitWaiters(2);
        cancelled.dispose();
        holder.close();
        assertThat(finish(patient)).isEqualTo(2);
        awaitNoLocks();
        assertThat(log).doesNotContain("onErrorDropped");
    }

    @Test
    void aFluxReleasesAtItsEndOnErrorAndOnCancel() {
        assertThat(work.flux(Flux.just(1, 2).map(item -> redis.keys("lock:*").size()))
                        .collectList()
                        .block())
                .containsExactly(1, 1);
        assertThatThrownBy(() ->
                        work.flux(Flux.error(new IllegalStateException("own"))).blockLast())
                .hasMessage("own");
        assertThat(work.flux(Flux.just(1).concatWith(Flux.never())).blockFirst())
                .isOne();
        awaitNoLocks();
        app.awaitIdle();
    }

    @Test
    void aMonoWhoseLockWasLostGivesNoValue() {
        assertThatThrownBy(() -> work.mono(Mono.fromSupplier(() -> (Long) redis.call("DEL", "lock:k")))
                        .block())
                .isInstanceOf(LockLostException.class);
    }

    @EnableAsync
    static class Work {
        @DistributedLock(key = "'k'", waitTime = "0s")
        public CompletableFuture<String> future(CompletableFuture<String> work) {
            return work;
        }

        @DistributedLock(key = "'k'", waitTime = "60s")
        public <T> Future<T> plain(Supplier<Future<T>> work) {
            return work.get();
        }

        @Async
        @DistributedLock(key = "'k'", waitTime = "60s")
        public CompletableFuture<Thread> async() {
            return completedFuture(LockContext.current().isHeld() ? Thread.currentThread() : null);
        }

        @DistributedLock(key = "'k'", waitTime = "60s")
        public Mono<Long> mono(Mono<Long> work) {
            return work;
        }

        @DistributedLock(key = "'k'", waitTime = "60s")
        public Flux<Integer> flux(Flux<Integer> work) {
            return work;
        }
    }
}
