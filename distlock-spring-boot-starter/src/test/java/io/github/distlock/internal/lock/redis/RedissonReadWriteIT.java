package io.github.distlock.internal.lock.redis;

import static io.github.distlock.testing.Conditions.eventually;
import static io.github.distlock.testing.Conditions.finish;
import static java.time.Duration.ofHours;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.distlock.lock.LockHandle;
import io.github.distlock.lock.LockOptions;
import io.github.distlock.lock.LockTemplate;
import io.github.distlock.lock.LockType;
import io.github.distlock.testing.OnRedis;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.redisson.api.RLock;
import org.redisson.api.RReadWriteLock;
import org.redisson.api.RedissonClient;

/** Our READ and WRITE locks, and Redisson's RReadWriteLock of the same stored name. */
class RedissonReadWriteIT extends OnRedis {
    private static final LockOptions KEY = LockOptions.key("k").waitTime(Duration.ZERO);

    private LockTemplate ours;
    private RReadWriteLock theirs;

    @BeforeEach
    void start() {
        ours = app().locks();
        theirs = app().get(RedissonClient.class).getReadWriteLock("lock:k");
    }

    @ParameterizedTest
    @EnumSource(names = {"READ", "WRITE", "FAIR"})
    void theyStayOutWhileWeHoldItAndOurReleaseWakesThem(LockType type) {
        for (RLock lock : List.of(theirs.readLock(), theirs.writeLock())) {
            // They sleep for the holder's whole lease unless they are woken.
            LockHandle held = ours.acquire(KEY.type(type).leaseTime(ofHours(1)));
            assertThat(lock.tryLock()).isFalse();
            long asked = redis.calls("pttl");
            Future<Void> woken = lock.lockAsync(7L).toCompletableFuture();
            eventually(() -> assertThat(redis.calls("pttl"))
                    .as("before and after they subscribe")
                    .isEqualTo(asked + 2));
            held.extend(ofHours(1));
            assertThat(woken).isNotDone();
            held.close();
            finish(woken);
            finish(lock.unlockAsync(7L));
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"READ", "WRITE", "FAIR"})
    void weStayOutWhileTheyHoldIt(LockType type) {
        for (RLock lock : List.of(theirs.readLock(), theirs.writeLock())) {
            assertThat(lock.tryLock()).isTrue();
            assertThat(ours.tryAcquire(KEY.type(type))).isEmpty();
            assertThat(lock.isHeldByCurrentThread()).isTrue();
            lock.unlock();
            assertThat(ours.<Boolean>execute(KEY.type(type), LockHandle::isHeld))
                    .isTrue();
        }
    }
}
