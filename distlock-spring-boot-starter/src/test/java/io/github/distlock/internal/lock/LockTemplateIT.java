package io.github.distlock.internal.lock;

import static io.github.distlock.testing.Conditions.finish;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.distlock.lock.LockBusyException;
import io.github.distlock.lock.LockContext;
import io.github.distlock.lock.LockHandle;
import io.github.distlock.lock.LockOptions;
import io.github.distlock.lock.LockTemplate;
import io.github.distlock.lock.LockType;
import io.github.distlock.lock.LockUpgradeException;
import io.github.distlock.testing.App;
import io.github.distlock.testing.Conditions;
import io.github.distlock.testing.OnRedis;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;

class LockTemplateIT extends OnRedis {
    @Test
    void reentryKeepsTheOuterLeaseAndRestoresTheContext() {
        LockTemplate locks = app().locks();
        locks.run(LockOptions.key("k").leaseTime(ofMinutes(10)), outer -> {
            locks.run(
                    LockOptions.key("k").leaseTime(ofMillis(1)),
                    inner -> assertThat(LockContext.current()).isSameAs(inner));
            assertThat((Long) redis.call("PTTL", "lock:k")).isGreaterThan(60_000);
            assertThat(LockContext.current()).isSameAs(outer);
        });
        assertThatIllegalStateException().isThrownBy(LockContext::current);
    }

    @Test
    void readWorksInsideWriteButWriteInsideReadIsRefused() {
        LockTemplate locks = app().locks();
        LockOptions key = LockOptions.key("k").waitTime(Duration.ofHours(1));
        locks.run(
                key.type(LockType.WRITE),
                write -> locks.run(
                        key.type(LockType.READ),
                        read -> assertThat(read.isHeld()).isTrue()));
        locks.run(
                key.type(LockType.READ),
                read -> assertThatThrownBy(() -> locks.run(key.type(LockType.WRITE), write -> {}))
                        .isInstanceOf(LockUpgradeException.class)
                        .hasMessageContaining("would wait for itself"));
    }

    @Test
    void anAcquiredHandleIsNeverReenteredAndClosesFromAnyThread() {
        LockTemplate locks = app().locks();
        LockOptions key = LockOptions.key("k").waitTime(Duration.ZERO);
        LockHandle handle = locks.acquire(key);
        assertThatThrownBy(() -> locks.run(key, lock -> {})).isInstanceOf(LockBusyException.class);
        finish(CompletableFuture.runAsync(handle::close));
        assertThat(redis.keys("lock:*")).isEmpty();
    }

    @Test
    @EnabledForJreRange(minVersion = 21)
    void moreVirtualThreadsWaitThanThereAreCarriers() throws Exception {
        App app = app();
        ExecutorService threads = (ExecutorService)
                Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
        LockOptions key = LockOptions.key("k").waitTime(ofSeconds(60));
        LockHandle holder = app.locks().acquire(key);
        List<Future<Boolean>> calls = Stream.generate(
                        () -> threads.submit(() -> app.locks().<Boolean>execute(key, LockHandle::isHeld)))
                .limit(2000)
                .toList();
        app.awaitWaiters(2000);
        holder.close();
        assertThat(calls).allMatch(Conditions::finish);
    }
}
