package io.github.distlock.internal.lock.redis;

import static io.github.distlock.testing.Conditions.eventually;
import static io.github.distlock.testing.Conditions.finish;
import static io.github.distlock.testing.Conditions.inThread;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.distlock.lock.LockHandle;
import io.github.distlock.lock.LockOptions;
import io.github.distlock.lock.LockType;
import io.github.distlock.testing.App;
import io.github.distlock.testing.Conditions;
import io.github.distlock.testing.OnRedis;
import io.github.distlock.testing.Timers;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The waiters for a FAIR, READ or WRITE lock. Each attempt of theirs runs one HEXISTS. */
class ManyWaitersIT extends OnRedis {
    private static final LockOptions KEY = LockOptions.key("k").waitTime(ofSeconds(100));
    private static final LockOptions FAIR = KEY.type(LockType.FAIR);
    private static final String PATIENT = "distlock.lock.attempt-timeout=60s";

    @ParameterizedTest
    @CsvSource({"READ, WRITE, 50", "READ, WRITE, 500", "FAIR, FAIR, 50", "FAIR, FAIR, 500"})
    void aGrantTakesAFewAttemptsHoweverManyWait(LockType most, LockType tenth, int callers) {
        List<App> apps = List.of(app(PATIENT), app(PATIENT));
        redis.call("CONFIG", "RESETSTAT");
        LockHandle first = apps.get(0).locks().acquire(KEY.type(tenth));
        List<CompletableFuture<Boolean>> calls = IntStream.range(0, callers)
                .mapToObj(i -> inThread(() -> apps.get(i / 5 % 2)
                        .locks()
                        .execute(KEY.type(i % 10 == i / 10 % 10 ? tenth : most), LockHandle::isHeld)))
                .toList();
        eventually(() -> assertThat(redis.calls("hexists")).isGreaterThan(callers));
        first.close();

        assertThat(calls).map(Conditions::finish).containsOnly(true);
        assertThat(redis.calls("hexists")).isLessThan(6L * callers);
        awaitNoLocks();
    }

    @Test
    void theFirstWaiterKeepsThePlacesOfThoseBehindIt() {
        App here = app(PATIENT);
        App there = app(PATIENT);
        LockHandle first = here.locks().acquire(FAIR);
        List<Integer> order = new CopyOnWriteArrayList<>();
        List<CompletableFuture<Boolean>> calls = new ArrayList<>();
        for (App app : List.of(here, here, here, there)) {
            int number = calls.size();
            calls.add(inThread(() -> app.locks().execute(FAIR, lock -> order.add(number))));
            eventually(() -> assertThat(redis.call("ZCARD", queue())).isEqualTo(2L * calls.size()));
        }
        // The most negative score is that of the place which counts for longest.
        double longest = Double.parseDouble(
                (String) redis.list("ZRANGE", queue(), 0, 0, "WITHSCORES").get(1));
        eventually(() -> assertThat(redis.call("ZCOUNT", queue(), "-inf", (long) longest - 1))
                .isEqualTo(4L));

        first.close();
        calls.forEach(Conditions::finish);
        assertThat(order).containsExactly(0, 1, 2, 3);
    }

    @Test
    void readersThatWaitTogetherAreGrantedTogetherWithNoPoll() {
        App app = app(PATIENT, Timers.withNoPolls());
        LockHandle writer = app.locks().acquire(KEY.type(LockType.WRITE));
        redis.call("CONFIG", "RESETSTAT");
        List<CompletableFuture<LockHandle>> readers = IntStream.range(0, 20)
                .mapToObj(i -> inThread(() -> app.locks().acquire(KEY.type(LockType.READ))))
                .toList();
        eventually(() -> assertThat(redis.calls("hexists")).isGreaterThanOrEqualTo(20));
        writer.close();
        readers.stream().map(Conditions::finish).toList().forEach(LockHandle::close);
        assertThat(finish(inThread(() -> app.locks().execute(KEY.type(LockType.WRITE), LockHandle::isHeld))))
                .isTrue();
    }

    private String queue() {
        return redis.keys("distlock:queue*").get(0);
    }
}
