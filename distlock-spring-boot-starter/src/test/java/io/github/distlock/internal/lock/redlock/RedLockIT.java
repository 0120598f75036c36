package io.github.distlock.internal.lock.redlock;

import static io.github.distlock.testing.Conditions.eventually;
import static io.github.distlock.testing.Conditions.finish;
import static io.github.distlock.testing.Conditions.inThread;
import static io.github.distlock.testing.Conditions.inThreads;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.distlock.StoreUnavailableException;
import io.github.distlock.internal.lock.LockStoreContract;
import io.github.distlock.internal.lock.redis.LockServer;
import io.github.distlock.lock.LockHandle;
import io.github.distlock.lock.LockHolder;
import io.github.distlock.lock.LockLostException;
import io.github.distlock.lock.LockOptions;
import io.github.distlock.lock.LockType;
import io.github.distlock.testing.App;
import io.github.distlock.testing.Independent;
import io.github.distlock.testing.RedisProcess;
import io.github.distlock.testing.Timers;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class RedLockIT extends LockStoreContract<Independent> {
    @Override
    protected Independent deploy() {
        return new Independent(3);
    }

    @Override
    protected List<LockType> types() {
        return List.of(LockType.EXCLUSIVE);
    }

    @Override
    protected boolean hasPermits() {
        return false;
    }

    @Test
    void nothingWaitsForAFrozenServer() {
        // With these time-outs, whatever waited for it would never end.
        server(0).freeze();
        try (App app = newApp("distlock.lock.attempt-timeout=10m", "redis.timeout=10m", "redis.connect-timeout=10m")) {
            app.locks().run(key("k"), lock -> {
                lock.extend(ofSeconds(30));
                assertThat(isBusy(app, key("k"))).isTrue();
            });
            server(0).thaw();
            app.locks().run(key("k"), lock -> {});
            eventually(() -> assertThat(deployment.leftovers()).isEmpty());
        } finally {
            server(0).thaw();
        }
    }

    @Test
    void aHolderIsWhoeverMayHaveAMajority() {
        try (App app = newApp("distlock.lock.attempt-timeout=1s");
                LockHandle lock = first.locks().acquire(key("k"))) {
            eventually(() -> assertThat(deployment.leftovers()).hasSize(3));
            List<LockHolder> holder = first.admin().holders(key("k"));
            server(0).call("DEL", "lock:k");
            server(0).call("HSET", "lock:k", "stray", 1);
            assertThat(second.admin().holders(key("k"))).hasSize(1).isEqualTo(holder);
            server(0).call("DEL", "lock:k");
            server(1).freeze();
            eventually(() -> assertThat(app.admin().holders(key("k"))).isEqualTo(holder));
            server(2).freeze();
            assertThatThrownBy(() -> app.admin().holders(key("k"))).isInstanceOf(StoreUnavailableException.class);
            Stream.of(1, 2).forEach(index -> server(index).thaw());
            lock.extend(LONG);
        } finally {
            Stream.of(1, 2).forEach(index -> server(index).thaw());
        }
    }

    @Test
    void holdsWithAMajorityAndIsLostWithoutOne() {
        try (LockHandle lock = first.locks().acquire(key("k"))) {
            eventually(() -> assertThat(deployment.leftovers()).hasSize(3));
            server(0).call("DEL", "lock:k");
            lock.extend(LONG);
            assertThat(isBusy(second, key("k"))).isTrue();
            server(1).call("DEL", "lock:k");
            assertThatThrownBy(() -> lock.extend(LONG)).isInstanceOf(LockLostException.class);
        }
    }

    @Test
    void isUnavailableNotBusyWithoutAMajority() {
        try (App app = newApp("distlock.lock.attempt-timeout=500ms")) {
            Stream.of(0, 1).forEach(index -> server(index).kill());
            assertThatThrownBy(() -> app.locks().acquire(key("k").waitTime(Duration.ZERO)))
                    .isInstanceOf(StoreUnavailableException.class)
                    .hasMessageContaining("Fewer than 2 of 3");
            eventually(() -> assertThat(deployment.leftovers()).isEmpty());
        } finally {
            Stream.of(0, 1).forEach(index -> server(index).start());
        }
    }

    @Test
    void tokensRiseWhenTheServerWithTheFastestClockLeaves() {
        server(0).call("SET", "distlock:token", "4000000000000000");
        server(2).freeze();
        long token = first.locks().execute(key("k"), LockHandle::fencingToken);
        server(2).thaw();
        server(0).freeze();
        long next = second.locks().execute(key("k"), LockHandle::fencingToken);
        server(0).thaw();
        assertThat(next).isGreaterThan(token).isGreaterThan(4_000_000_000_000_000L * LockServer.TOKENS_PER_GRANT);
    }

    @Test
    void aSplitVoteIsGivenBackAndTriedAgainWithNoAnnouncement() {
        Stream.of(0, 1).forEach(index -> server(index).call("HSET", "lock:k", "rival", 1));
        Timers backOff = Timers.withNoPolls();
        try (App app = newApp(backOff)) {
            Future<Boolean> call = inThread(() -> app.locks().execute(key("k"), LockHandle::isHeld));
            backOff.awaitHeld();
            eventually(() -> assertThat(server(2).keys("lock:*")).isEmpty());
            Stream.of(0, 1).forEach(index -> server(index).call("DEL", "lock:k"));
            eventually(() -> {
                backOff.fireHeld();
                assertThat(call).isDone();
            });
            assertThat(finish(call)).isTrue();
        }
    }

    @Test
    void oneOfThreeInstancesThatTryAtOnceWithNoWaitGetsTheLock() {
        try (App third = newApp()) {
            List<App> apps = List.of(first, second, third);
            for (int job = 0; job < 200; job++) {
                LockOptions key = key("job" + job).waitTime(Duration.ZERO);
                Queue<LockHandle> winners = new ConcurrentLinkedQueue<>();
                inThreads(3, index -> apps.get(index).locks().tryAcquire(key).ifPresent(winners::add));
                assertThat(winners).as("the holders of job %d", job).hasSize(1);
                winners.forEach(LockHandle::close);
            }
        }
    }

    private RedisProcess server(int index) {
        return deployment.servers().get(index);
    }
}
