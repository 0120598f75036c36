package io.github.distlock.internal.lock.redis;

import static io.github.distlock.testing.Conditions.eventually;
import static io.github.distlock.testing.Conditions.finish;
import static io.github.distlock.testing.Conditions.inThread;
import static io.github.distlock.testing.Conditions.inThreads;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.distlock.internal.Timer;
import io.github.distlock.lock.LockHandle;
import io.github.distlock.lock.LockOptions;
import io.github.distlock.lock.LockTemplate;
import io.github.distlock.testing.App;
import io.github.distlock.testing.OnRedis;
import io.github.distlock.testing.RedisProcess;
import io.github.distlock.testing.Timers;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** A lock on several keys asks for them at once, and falls back to their order when one is busy. */
class SeveralKeysIT extends OnRedis {
    private static final LockOptions ALL = LockOptions.keys(List.of("a", "b", "c", "d"));

    @Test
    void itWaitsWithTheEarlierKeysAndWithoutTheLaterOnes() {
        LockTemplate rival = app().locks();
        App app = app();
        LockHandle busy = rival.acquire(LockOptions.key("b"));
        Future<Boolean> call = inThread(() -> app.locks().execute(ALL.waitTime(ofSeconds(60)), LockHandle::isHeld));
        eventually(
                () -> assertThat(redis.list("PUBSUB", "CHANNELS", "*lock:b*")).hasSize(1));
        eventually(() -> assertThat(redis.keys("lock:*")).containsExactly("lock:a", "lock:b"));
        rival.run(LockOptions.keys(List.of("c", "d")), later -> busy.close());
        assertThat(finish(call)).isTrue();
        awaitNoLocks();
    }

    @Test
    void withNoTimeToWaitTheCallThatHasTheFirstKeyOutwaitsARivalWhoGivesALaterOneBack() {
        Timers polls = Timers.withNoPolls();
        polls.stopClockAt(ofSeconds(1));
        App app = app(polls);
        LockTemplate rival = app().locks();
        List<LockHandle> ahead = Stream.of("c", "d")
                .map(key -> rival.acquire(LockOptions.key(key)))
                .toList();
        Future<Boolean> call = inThread(() -> app.locks().execute(ALL.waitTime(Duration.ZERO), LockHandle::isHeld));
        for (LockHandle lock : ahead) {
            eventually(() -> assertThat(redis.list(
                            "PUBSUB", "CHANNELS", "*lock:" + lock.keys().get(0) + "*"))
                    .hasSize(1));
            lock.close();
        }
        assertThat(finish(call)).isTrue();
    }

    @Test
    void aShutdownEndsTheCallThoughAnEarlierKeyWasOnlyBusy() {
        RedisProcess full = closing(new RedisProcess());
        Timers retries = new Timers(Timer.RETRY);
        App app = app(full, retries, "distlock.lock.attempt-timeout=60s");
        app(full).locks().acquire(LockOptions.key("a"));
        // A full server still says that a key is busy, and leaves the free one to a retry.
        full.call("CONFIG", "SET", "maxmemory", 1);
        Future<LockHandle> call = inThread(
                () -> app.locks().acquire(LockOptions.keys(List.of("a", "b")).waitTime(ofSeconds(60))));
        retries.awaitHeld();
        app.awaitWaiters(1);
        app.engine().shutDown();
        assertThatThrownBy(() -> finish(call)).hasMessageContaining("shutting down");
    }

    @Test
    void rivalsOnOverlappingKeysAllGetTheirTurn() {
        List<App> apps = List.of(app(), app());
        Set<String> inUse = ConcurrentHashMap.newKeySet();
        inThreads(8, thread -> {
            Random random = new Random(thread);
            for (int round = 0; round < 40; round++) {
                List<String> keys =
                        random.ints(5, 0, 8).distinct().mapToObj(i -> "k" + i).toList();
                apps.get(thread % 2).locks().run(LockOptions.keys(keys).waitTime(ofSeconds(60)), lock -> {
                    assertThat(keys).allMatch(inUse::add);
                    keys.forEach(inUse::remove);
                });
            }
        });
        awaitNoLocks();
    }
}
