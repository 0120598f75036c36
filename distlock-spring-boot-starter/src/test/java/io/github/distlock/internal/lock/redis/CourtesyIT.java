package io.github.distlock.internal.lock.redis;

import static io.github.distlock.testing.Conditions.eventually;
import static io.github.distlock.testing.Conditions.finish;
import static io.github.distlock.testing.Conditions.inThread;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.distlock.internal.lock.engine.LockEngine;
import io.github.distlock.internal.redis.Subscription;
import io.github.distlock.lock.LockHandle;
import io.github.distlock.lock.LockOptions;
import io.github.distlock.testing.App;
import io.github.distlock.testing.OnRedis;
import io.github.distlock.testing.Timers;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class CourtesyIT extends OnRedis {
    private static final LockOptions KEY = LockOptions.key("k").waitTime(Duration.ofMinutes(5));
    private static final String CHANNEL = "redisson_lock__channel:{lock:k}";

    private App here;

    /** Here the courtesy never times out, and a subscription never lapses. */
    @BeforeEach
    void start() {
        here = app(new Timers(LockEngine.NEXT_WAITER, Subscription.SUBSCRIPTION), "distlock.lock.handoff-window=0");
    }

    @Test
    void theNextLocalWaiterHoldsBackUntilAnotherInstanceHasHadItsTurn() {
        App there = app();
        LockHandle held = holdAfterWaiting();
        Future<Long> local = joinLine();
        Future<Long> remote = inThread(() -> there.locks().execute(KEY, LockHandle::fencingToken));
        awaitSubscribers(2);
        held.close();
        assertThat(finish(local)).isGreaterThan(finish(remote));
    }

    @Test
    void anInstanceDoesNotHoldBackForItsOwnSubscription() {
        LockHandle held = holdAfterWaiting();
        long token = held.fencingToken();
        Future<Long> local = joinLine();
        awaitSubscribers(1);
        held.close();
        assertThat(finish(local)).isGreaterThan(token);
    }

    private LockHandle holdAfterWaiting() {
        redis.call("HSET", "lock:k", "someone", 1);
        Future<LockHandle> first = inThread(() -> here.locks().acquire(KEY));
        awaitSubscribers(1);
        redis.call("DEL", "lock:k");
        return finish(first);
    }

    private Future<Long> joinLine() {
        FutureTask<Long> call = new FutureTask<>(() -> here.locks().execute(KEY, LockHandle::fencingToken));
        Thread inLine = new Thread(call);
        inLine.start();
        eventually(() -> assertThat(inLine.getState()).isIn(Thread.State.WAITING, Thread.State.TIMED_WAITING));
        return call;
    }

    private void awaitSubscribers(long count) {
        eventually(() -> assertThat(redis.call("PUBSUB", "NUMSUB", CHANNEL)).isEqualTo(List.of(CHANNEL, count)));
    }
}
