package io.github.distlock.internal.lock.redis;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.distlock.lock.LockHandle;
import io.github.distlock.lock.LockOptions;
import io.github.distlock.lock.LockTemplate;
import io.github.distlock.lock.LockType;
import io.github.distlock.testing.OnRedis;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A call on a shared lock does not read all its holders. */
class ManyHoldersIT extends OnRedis {
    private static final LockOptions KEY = LockOptions.key("k").waitTime(Duration.ZERO);

    private LockTemplate locks;

    @BeforeEach
    void start() {
        locks = app("distlock.lock.attempt-timeout=60s", "distlock.lock.watchdog-timeout=1h")
                .locks();
    }

    static Stream<LockOptions> kinds() {
        return Stream.of(KEY.type(LockType.READ), KEY.permits(3000));
    }

    @ParameterizedTest
    @MethodSource("kinds")
    void onlyTheFirstAndLastFewOfThreeThousandReadThemAll(LockOptions shared) {
        long before = redis.calls("hgetall");
        List<LockHandle> holders = take(shared, 3000);
        assertThat(locks.tryAcquire(KEY.permits(2999))).isEmpty();
        assertThat(Stream.of(KEY, KEY.type(LockType.WRITE)))
                .allMatch(sole -> locks.tryAcquire(sole).isEmpty());
        holders.forEach(LockHandle::close);
        assertThat(redis.calls("hgetall") - before).isLessThan(25);
        assertThat(redis.calls("hvals") + redis.calls("hkeys")).isZero();
        assertThat(redis.keys("lock:*")).isEmpty();
    }

    @ParameterizedTest
    @MethodSource("kinds")
    void aLongLeaseThatWasGivenBackKeepsNobodyOutOnceTheOthersHaveExpired(LockOptions shared) {
        for (LockOptions sole : List.of(KEY, KEY.type(LockType.WRITE))) {
            LockHandle longest = locks.acquire(shared);
            take(shared.leaseTime(ofSeconds(1)), 100);
            longest.close();
            assertThat(locks.<Boolean>execute(sole.waitTime(ofSeconds(60)), LockHandle::isHeld))
                    .isTrue();
        }
    }

    @Test
    void norDoesItOnceTheIndexOfPermitsIsGone() {
        LockOptions brief = KEY.permits(20).leaseTime(ofSeconds(1)).waitTime(ofSeconds(60));
        LockHandle longest = locks.acquire(KEY.permits(20));
        take(brief, 18);
        longest.close();
        take(brief, 3);
        assertThat(locks.<Boolean>execute(KEY.waitTime(ofSeconds(60)), LockHandle::isHeld))
                .isTrue();
        assertThat(redis.keys("lock:*")).isEmpty();
    }

    @Test
    void permitsThatHaveExpiredOrWereKeptComeBack() {
        LockOptions forty = KEY.permits(40);
        List<LockHandle> staying = take(forty, 20);
        take(forty.leaseTime(ofSeconds(1)), 10);
        take(forty.minHoldTime(ofSeconds(1)), 10).forEach(LockHandle::close);
        List<LockHandle> later = take(forty.waitTime(ofSeconds(60)), 20);
        assertThat(Stream.concat(staying.stream(), later.stream()).map(LockHandle::permit))
                .containsExactlyInAnyOrderElementsOf(
                        IntStream.range(0, 40).boxed().toList());
        assertThat(locks.tryAcquire(forty)).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3})
    void aPermitIsGrantedExactlyWhileFewerThanTheCallersLimitAreTakenAndIsBelowThatLimit(int seed) {
        Random random = new Random(seed);
        List<LockHandle> holders = new ArrayList<>();
        for (int step = 0; step < 1500; step++) {
            // The count sweeps up and down, across the size at which the permits get an index.
            if (!holders.isEmpty() && random.nextInt(10) < (step / 150 % 2 == 0 ? 3 : 7)) {
                holders.remove(random.nextInt(holders.size())).close();
                continue;
            }
            int limit = random.nextInt(4) == 0 ? 2 + random.nextInt(40) : 50;
            Optional<LockHandle> granted = locks.tryAcquire(KEY.permits(limit));
            assertThat(granted.isPresent()).as("step %d", step).isEqualTo(holders.size() < limit);
            granted.ifPresent(holders::add);
            granted.ifPresent(holder -> assertThat(holder.permit()).isLessThan(limit));
            assertThat(holders).map(LockHandle::permit).doesNotHaveDuplicates();
        }
        holders.forEach(LockHandle::close);
        assertThat(redis.keys("lock:*")).isEmpty();
    }

    private List<LockHandle> take(LockOptions options, int count) {
        return IntStream.range(0, count).mapToObj(i -> locks.acquire(options)).toList();
    }
}
