package io.github.distlock.internal.lock.redis;

import static io.github.distlock.testing.Conditions.eventually;
import static io.github.distlock.testing.Conditions.finish;
import static io.github.distlock.testing.Conditions.inThread;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.SystemScheduler;
import io.github.distlock.lock.LockHandle;
import io.github.distlock.lock.LockOptions;
import io.github.distlock.testing.App;
import io.github.distlock.testing.OnRedis;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.springframework.context.annotation.Primary;

class CourtesyTest extends OnRedis {
    private static final LockOptions KEY = LockOptions.key("k").waitTime(Duration.ofMinutes(5));
    private static final String CHANNEL = "redisson_lock__channel:{lock:k}";

    @Test
    void theNextLocalWaiterHoldsBackUntilAnotherInstanceHasHadItsTurn() {
        App here = app(NoShortTimers.class, "distlock.lock.handoff-window=0");
        App there = app();
        redis.call("HSET", "lock:k", "someone", 1);
        Future<LockHandle> first = inThread(() -> here.locks().acquire(KEY));
        awaitSubscribers(1);
        redis.call("DEL", "lock:k");
        LockHandle held = finish(first);

        FutureTask<Long> local = new FutureTask<>(() -> here.locks().execute(KEY, LockHandle::fencingToken));
        Thread inLine = new Thread(local);
        inLine.start();
        eventually(() -> assertThat(inLine.getState()).isIn(Thread.State.WAITING, Thread.State.TIMED_WAITING));
        Future<Long> remote = inThread(() -> there.locks().execute(KEY, LockHandle::fencingToken));
        awaitSubscribers(2);
        held.close();
        assertThat(finish(local)).isGreaterThan(finish(remote));
    }

    private void awaitSubscribers(long count) {
        eventually(() -> assertThat(redis.call("PUBSUB", "NUMSUB", CHANNEL)).isEqualTo(List.of(CHANNEL, count)));
    }

    /** The courtesy never times out, and a subscription never lapses. */
    @Primary
    static class NoShortTimers implements Scheduler {
        private final Scheduler real = new SystemScheduler();

        @Override
        public Future<?> after(long nanos, Runnable task) {
            return nanos > 0 && nanos <= 100_000_000 ? new CompletableFuture<>() : real.after(nanos, task);
        }

        @Override
        public long now() {
            return real.now();
        }

        @Override
        public Future<?> at(long instant, Runnable task) {
            return real.at(instant, task);
        }

        @Override
        public void offload(Runnable task) {
            real.offload(task);
        }
    }
}
