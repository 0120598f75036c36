package io.github.distlock.internal.lock.redis;

import static io.github.distlock.testing.Conditions.finish;
import static io.github.distlock.testing.Conditions.inThread;
import static java.time.Duration.ofHours;
import static java.util.concurrent.TimeUnit.HOURS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.distlock.internal.Timer;
import io.github.distlock.lock.LockHandle;
import io.github.distlock.lock.LockHolder;
import io.github.distlock.lock.LockOptions;
import io.github.distlock.testing.App;
import io.github.distlock.testing.OnRedis;
import io.github.distlock.testing.Timers;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.redisson.api.RLock;
import org.redisson.api.RedissonClient;

/** Holders that are not ours, and what the names cost. The rest is in the stores' contract. */
class HoldersIT extends OnRedis {
    private static final LockOptions KEY = LockOptions.key("k").waitTime(Duration.ZERO);

    @Test
    void aRedissonHolderIsUnknownAndCanBeFreedHoweverOftenItHasReentered() {
        App app = app();
        RLock foreign = app.get(RedissonClient.class).getLock("lock:k");
        Stream.of(1, 2)
                .forEach(entry ->
                        foreign.lockAsync(1, HOURS, 7).toCompletableFuture().join());
        LockHolder holder = app.admin().holders(KEY).get(0);
        assertThat(holder).isEqualTo(new LockHolder("k", holder.owner(), "unknown", Optional.empty()));
        assertThatThrownBy(() -> app.locks().acquire(KEY))
                .hasMessageEndingWith("an unknown instance, as the owner '%s'", holder.owner());
        assertThat(app.admin().forceRelease(KEY, holder.owner())).isTrue();
        assertThat(foreign.isLocked()).isFalse();
    }

    @Test
    void freeingOneOfRedissonsReadersLeavesTheOther() {
        App app = app();
        RLock reading = app.get(RedissonClient.class).getReadWriteLock("lock:k").readLock();
        Stream.of(1L, 2L)
                .forEach(thread -> reading.lockAsync(1, HOURS, thread)
                        .toCompletableFuture()
                        .join());
        List<LockHolder> readers = app.admin().holders(KEY);
        assertThat(readers).hasSize(2);
        app.admin().forceRelease(KEY, readers.get(0).owner());
        assertThat(app.admin().holders(KEY)).containsExactly(readers.get(1));
        app.admin().forceRelease(KEY, readers.get(1).owner());
        assertThat(app.locks().tryAcquire(KEY)).isPresent();
    }

    @Test
    void aShareThatHasExpiredIsNoHolder() {
        App app = app();
        app.locks().acquire(KEY.permits(2));
        List<LockHolder> lasting = app.admin().holders(KEY);
        redis.call("HSET", "lock:k", "crashed", "1000:1");
        assertThat(app.admin().holders(KEY)).hasSize(1).isEqualTo(lasting);
        assertThat(app.admin().forceRelease(KEY, "crashed")).isFalse();
    }

    @Test
    void threadsThatHandOneGrantOnAreOneHolder() {
        Timers timers = new Timers(Timer.WAIT_TIME);
        App app = app(timers, "distlock.lock.handoff-window=1h");
        LockOptions queued = KEY.waitTime(ofHours(1));
        LockHandle first = app.locks().acquire(queued);
        List<LockHolder> before = app.admin().holders(KEY);
        Future<LockHandle> next = inThread(() -> app.locks().acquire(queued));
        timers.awaitHeld(); // A waiter sets its timer once it is in the local queue.
        first.close();
        LockHandle second = finish(next);
        assertThat(app.admin().holders(KEY)).hasSize(1).isEqualTo(before);
        assertThat(app.admin().forceRelease(KEY, before.get(0).owner())).isTrue();
        assertThat(second.isHeld()).isFalse();
    }

    @Test
    void theDefaultNameHasTheProcessIdAndStillTellsTwoApplicationsApart() {
        App app = app("distlock.instance-name= ");
        app.locks().acquire(KEY);
        assertThat(app.admin().holders(KEY).get(0).instance())
                .matches(ProcessHandle.current().pid() + "@.+");
        assertThatThrownBy(() -> app().locks().acquire(KEY)).hasMessageContaining("held by the instance");
    }

    @Test
    void aPodsNameLeavesTheLockOneCompactField() {
        app("distlock.instance-name=1@order-service-7d9f8b6c5d-x2k4p").locks().acquire(KEY);
        assertThat(redis.call("HVALS", "lock:k")).isEqualTo(List.of("1"));
        assertThat(redis.call("OBJECT", "ENCODING", "lock:k")).isIn("listpack", "ziplist");
    }

    @Test
    void badInputIsNamed() {
        App app = app();
        assertThatIllegalArgumentException()
                .isThrownBy(() -> app.admin().forceRelease(KEY, null))
                .withMessageContaining("owner");
        assertThat(App.refusal(redis, "distlock.instance-name=" + "x".repeat(256)))
                .contains("distlock.instance-name is too long");
    }
}
