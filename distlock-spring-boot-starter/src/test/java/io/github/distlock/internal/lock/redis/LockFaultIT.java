package io.github.distlock.internal.lock.redis;

import static io.github.distlock.testing.Conditions.eventually;
import static io.github.distlock.testing.Conditions.finish;
import static io.github.distlock.testing.Conditions.inThreads;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.github.distlock.StoreUnavailableException;
import io.github.distlock.lock.LockHandle;
import io.github.distlock.lock.LockLostException;
import io.github.distlock.lock.LockOptions;
import io.github.distlock.lock.LockTemplate;
import io.github.distlock.lock.LockType;
import io.github.distlock.testing.App;
import io.github.distlock.testing.OnRedis;
import io.github.distlock.testing.Processes;
import io.github.distlock.testing.RedisProcess;
import io.github.distlock.testing.Relay;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.system.CapturedOutput;

class LockFaultIT extends OnRedis {
    private static final LockOptions KEY = LockOptions.key("k").waitTime(ofSeconds(60));
    /** So that no test passes because a lock ran out. */
    private static final String ENDLESS_LEASE = "distlock.lock.watchdog-timeout=1h";

    @Test
    void aThousandInterruptsAroundTheAcquireLeaveNoLockAndKeepTheFlag() {
        App app = app(ENDLESS_LEASE);
        Random random = new Random(1);
        Thread self = Thread.currentThread();
        int refused = 0;
        for (int i = 0; i < 1000; i++) {
            LockOptions key = LockOptions.key("k" + i);
            CompletableFuture<Void> interrupt = CompletableFuture.runAsync(
                    self::interrupt,
                    i % 4 == 0
                            ? Runnable::run
                            : CompletableFuture.delayedExecutor(random.nextInt(400), MICROSECONDS, Runnable::run));
            Throwable failure = catchThrowable(() -> app.locks().run(key, lock -> {}));
            interrupt.join();
            assertThat(Thread.interrupted()).isTrue();
            if (failure != null) {
                assertThat(failure).hasMessageContaining("Interrupted");
                refused++;
            }
        }
        assertThat(refused).isGreaterThanOrEqualTo(250);
        app.awaitIdle();
        awaitNoLocks();
    }

    @ParameterizedTest
    @EnumSource
    void aFrozenServerIsUnavailableAndKeepsNothingAfterTheThaw(LockType type) {
        App app = app(ENDLESS_LEASE);
        app.locks().run(KEY.type(type), lock -> {});
        long grants = redis.calls("hset");
        redis.freeze();
        inThreads(
                4,
                thread -> assertThatThrownBy(
                                () -> app.locks().acquire(KEY.type(type).waitTime(ofMillis(500))))
                        .isInstanceOf(StoreUnavailableException.class));
        redis.thaw();
        eventually(() -> assertThat(redis.calls("hset")).as("the late grant").isGreaterThan(grants));
        awaitNoLocks();
        app.awaitIdle();
    }

    @ParameterizedTest
    @EnumSource
    void lostRepliesToAnAcquireARenewalAndAReleaseLeaveNothing(LockType type) {
        Relay relay = relay();
        App app = app(relay, ENDLESS_LEASE, "distlock.lock.attempt-timeout=10s");
        LockTemplate rival = app().locks();
        relay.loseNextReplyTo("lock:k");
        String result = app.locks().execute(KEY.type(type), lock -> {
            relay.loseNextReplyTo("lock:k");
            lock.extend(ofSeconds(60));
            assertThat(rival.tryAcquire(KEY.waitTime(Duration.ZERO))).isEmpty();
            relay.loseNextReplyTo("lock:k");
            return "kept";
        });
        assertThat(result).isEqualTo("kept");
        assertThat(relay.lostReplies()).isEqualTo(3);
        awaitNoLocks();
    }

    @Test
    void anAcquireWhoseRepliesAreAllLostIsUndone() {
        Relay relay = relay();
        App app = app(relay, ENDLESS_LEASE);
        app.locks().run(KEY, lock -> {});
        relay.loseRepliesTo(request -> request.contains("distlock:token"));
        assertThatThrownBy(() -> app.locks().acquire(KEY.waitTime(ofMillis(200))))
                .isInstanceOf(StoreUnavailableException.class);
        assertThat(relay.lostReplies()).isPositive();
        awaitNoLocks();
    }

    @Test
    void aReleaseThatCannotReachTheServerHidesNoResultAndIsRetried() {
        Relay relay = relay();
        String result = app(relay, ENDLESS_LEASE).locks().execute(KEY, lock -> {
            relay.loseRequests(request -> true);
            return "kept";
        });
        assertThat(result).isEqualTo("kept");
        assertThat(redis.keys("lock:*")).containsExactly("lock:k");
        relay.heal();
        awaitNoLocks();
    }

    @ParameterizedTest
    @ValueSource(strings = {"delete", "restart", "freeze"})
    void theHolderIsToldOfALossWhileItRuns(String fault, CapturedOutput log) {
        App app = app("distlock.lock.watchdog-timeout=3s");
        assertThatThrownBy(() -> app.locks().run(KEY, lock -> {
                    CompletableFuture<Boolean> told = new CompletableFuture<>();
                    lock.onLost(() -> told.complete(lock.isHeld()));
                    switch (fault) {
                        case "delete" -> redis.call("DEL", "lock:k");
                        case "freeze" -> redis.freeze();
                        default -> {
                            redis.kill();
                            redis.start();
                        }
                    }
                    assertThat(finish(told)).isFalse();
                }))
                .isInstanceOf(LockLostException.class);
        assertThat(log).contains(fault.equals("freeze") ? "its lease ran out" : "the store no longer has it");
    }

    @Test
    void aLossIsSuppressedOnTheBodysOwnException() {
        IllegalStateException own = new IllegalStateException();
        assertThatThrownBy(() -> app().locks().run(KEY, lock -> {
                    redis.call("DEL", "lock:k");
                    throw own;
                }))
                .isSameAs(own);
        assertThat(own.getSuppressed()).singleElement().isInstanceOf(LockLostException.class);
    }

    @Test
    void aHolderKilledWithSigkillFreesTheLockWithinOneLease() {
        Process holder = Processes.start(Processes.java(
                        Holder.class, List.of("redis.address=" + redis.address(), "distlock.lock.watchdog-timeout=2s"))
                .redirectOutput(ProcessBuilder.Redirect.DISCARD));
        eventually(() -> assertThat(redis.keys("lock:*")).isNotEmpty());
        Processes.kill(holder);
        assertThat((Long) redis.call("PTTL", "lock:k")).isNotEqualTo(-1).isLessThanOrEqualTo(2000);
        assertThat(app().locks().<Boolean>execute(KEY, LockHandle::isHeld)).isTrue();
    }

    @Test
    void warnsOfAnEvictionPolicyThatCanDropLocks(CapturedOutput log) {
        app(closing(new RedisProcess("maxmemory 100mb", "maxmemory-policy volatile-lru")));
        assertThat(log).contains("maxmemory-policy volatile-lru");
    }

    static final class Holder {
        private Holder() {}

        public static void main(String[] properties) throws IOException {
            new App(List.of(properties)).locks().acquire(KEY);
            System.exit(System.in.read());
        }
    }
}
