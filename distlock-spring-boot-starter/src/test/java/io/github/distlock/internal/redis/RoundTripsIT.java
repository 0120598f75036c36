package io.github.distlock.internal.redis;

import static io.github.distlock.testing.Conditions.eventually;
import static io.github.distlock.testing.Conditions.finish;
import static io.github.distlock.testing.Conditions.inThread;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.distlock.lock.LockHandle;
import io.github.distlock.lock.LockOptions;
import io.github.distlock.lock.LockType;
import io.github.distlock.lua.LuaCall;
import io.github.distlock.testing.App;
import io.github.distlock.testing.Conditions;
import io.github.distlock.testing.Database;
import io.github.distlock.testing.OnRedis;
import io.github.distlock.testing.RedisProcess;
import io.github.distlock.testing.Relay;
import io.github.distlock.testing.Timers;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What reaches the server while its replies are held back has not waited for a round trip. */
class RoundTripsIT extends OnRedis {
    private static final LuaCall COUNT = LuaCall.source("return redis.call('INCR', 'n')");
    private static final String[] PATIENT = {
        "distlock.lock.attempt-timeout=5m", "distlock.lua.timeout=5m", "distlock.lock.watchdog-timeout=1h"
    };

    private Relay network;
    private App app;

    @BeforeEach
    void start() {
        network = relay();
        app = app(network, Timers.slowed(), Payments.class, List.of(PATIENT));
        app.locks().run(LockOptions.key("warm"), lock -> {});
    }

    @Test
    void aScriptDoesNotWaitForAnEarlierOnesReply() {
        app.lua().execute(COUNT, long.class);
        network.holdReplies();
        List<Future<Long>> calls = new ArrayList<>();
        for (int n = 2; n <= 9; n++) {
            String count = String.valueOf(n);
            calls.add(app.lua().executeAsync(COUNT, Long.class));
            eventually(() -> assertThat(redis.call("GET", "n")).isEqualTo(count));
        }
        network.heal();
        assertThat(calls).map(Conditions::finish).containsExactly(2L, 3L, 4L, 5L, 6L, 7L, 8L, 9L);
    }

    @Test
    void aLockDoesNotWaitForAnotherCallersReply() {
        network.holdReplies();
        List<Future<Boolean>> calls = new ArrayList<>();
        for (int i = 0; i < 8; i++) {
            LockOptions own = LockOptions.key("k" + i);
            calls.add(inThread(() -> app.locks().execute(own, LockHandle::isHeld)));
            eventually(() -> assertThat(redis.keys("lock:*")).hasSameSizeAs(calls));
        }
        network.heal();
        assertThat(calls).allMatch(Conditions::finish);
    }

    @ParameterizedTest
    @EnumSource
    void aThousandKeysAreAskedForAtOnce(LockType type) {
        LockOptions all = LockOptions.keys(
                        IntStream.range(0, 1000).mapToObj(i -> "k" + i).toList())
                .type(type)
                .waitTime(Duration.ZERO);
        app.locks().run(LockOptions.key("warm").type(type), lock -> {});
        network.holdReplies();
        Future<Boolean> call = inThread(() -> app.locks().execute(all, LockHandle::isHeld));
        eventually(() -> assertThat(redis.keys("lock:*")).hasSize(1000));
        network.heal();
        assertThat(finish(call)).isTrue();
        awaitNoLocks();
    }

    @Test
    void anIdempotentCallReadsWhileItLocksAndDoesNotWaitForItsRelease() {
        Payments payments = app.get(Payments.class);
        CompletableFuture<Boolean> warm = new CompletableFuture<>();
        CompletableFuture<Boolean> held = new CompletableFuture<>();
        Future<Integer> call = inThread(() -> {
            warm.complete(payments.pay("warm") == 1);
            held.join();
            return payments.pay("a");
        });
        assertThat(finish(warm)).isTrue();
        app.awaitIdle();
        long reads = redis.calls("hmget");
        network.holdReplies();
        held.complete(true);
        eventually(() -> assertThat(List.of((long) redis.keys("lock:*").size(), redis.calls("hmget") - reads))
                .containsOnly(1L));
        network.heal();
        assertThat(finish(call)).isEqualTo(2);
        app.awaitIdle();

        network.loseRequests(request -> {
            if (request.contains("redisson_lock__channel")) {
                network.holdReplies();
            }
            return false;
        });
        assertThat(finish(inThread(() -> payments.pay("b")))).isEqualTo(3);
        assertThat(app.engine().usage().isIdle()).isFalse();
        network.heal();
        assertThat(payments.pay("b")).isEqualTo(3);
        app.awaitIdle();
    }

    @Test
    void aRepeatNeedsOnlyTheRepliesToItsFirstRequestsThoughItsRecordIsInADatabase() {
        App withTable =
                app(network, Timers.slowed(), Database.class, Payments.class, App.NO_DATA_LOSS, List.of(PATIENT));
        Payments payments = withTable.get(Payments.class);
        // Another thread might have to open its connection first.
        ExecutorService caller = Executors.newSingleThreadExecutor();
        closing(caller::shutdownNow);
        assertThat(finish(caller.submit(() -> payments.pay("a")))).isOne();
        withTable.awaitIdle();
        long reads = redis.calls("hmget");

        network.holdReplies();
        Future<Integer> repeat = caller.submit(() -> payments.pay("a"));
        eventually(() -> assertThat(redis.calls("hmget") - reads).isOne());
        // By this reply the server has written the earlier ones.
        redis.call("PING");
        redis.freeze();
        network.passReplies();

        assertThat(finish(repeat)).isOne();
    }

    @Test
    void waitsForAReplicaRunSideBySideOnABoundedNumberOfConnections() {
        RedisProcess master = closing(new RedisProcess());
        Relay link = closing(new Relay(master.port()));
        closing(master.addReplica(link.port()));
        App replicated = app(master, List.of(PATIENT));
        replicated.lua().execute(COUNT, long.class);
        link.stall();
        List<Future<Long>> calls = new ArrayList<>();
        eventually(() -> {
            calls.add(replicated.lua().executeAsync(COUNT, Long.class));
            assertThat(master.info("blocked_clients")).isEqualTo("16");
        });
        IntStream.range(0, 5000).forEach(i -> calls.add(replicated.lua().executeAsync(COUNT, Long.class)));
        link.heal();
        assertThat(calls).map(Conditions::finish).doesNotHaveDuplicates();
        assertThat(((String) master.call("CLIENT", "LIST")).lines().filter(client -> client.contains("cmd=info")))
                .hasSizeLessThanOrEqualTo(19);
    }
}
