package io.github.distlock.internal.redis;

import static io.github.distlock.testing.Conditions.finish;
import static io.github.distlock.testing.Conditions.inThreads;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.github.distlock.OutcomeUnknownException;
import io.github.distlock.StoreUnavailableException;
import io.github.distlock.internal.Futures;
import io.github.distlock.internal.Timer;
import io.github.distlock.lock.LockHandle;
import io.github.distlock.lock.LockOptions;
import io.github.distlock.lua.LuaCall;
import io.github.distlock.stock.DeductResult;
import io.github.distlock.stock.StockOptions;
import io.github.distlock.stock.StockOrder;
import io.github.distlock.testing.App;
import io.github.distlock.testing.Conditions;
import io.github.distlock.testing.OnRedis;
import io.github.distlock.testing.RedisProcess;
import io.github.distlock.testing.Timers;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** More calls than Redis can answer. */
class OverloadIT extends OnRedis {
    private static final String PATIENT = "distlock.lua.timeout=120s";
    private static final LuaCall QUICK =
            LuaCall.source("return redis.call('INCR', KEYS[1])").keys("runs");

    /** It takes some milliseconds. */
    private static final LuaCall SLOW = LuaCall.source("for i = 1, 200000 do end return redis.call('INCR', KEYS[1])")
            .keys("runs");

    @Test
    void redisRunsOnlyTheScriptsWhoseCallersAreAnswered() {
        App app = app();
        Conditions.insist(() -> app.lua().execute(SLOW, Long.class));
        long before = runs(redis);
        List<Object> ends = new CopyOnWriteArrayList<>();
        inThreads(4000, caller -> {
            Throwable failure = catchThrowable(() -> app.lua().execute(SLOW, Long.class));
            ends.add(failure == null ? "answered" : failure.getClass());
        });

        long answered = Collections.frequency(ends, "answered");
        long unknown = Collections.frequency(ends, OutcomeUnknownException.class);
        assertThat(answered + unknown + Collections.frequency(ends, StoreUnavailableException.class))
                .isEqualTo(4000);
        assertThat(runs(redis) - before).isBetween(answered, answered + unknown);
        assertThat(unknown).as("only a window of calls is ever at risk").isLessThan(400);
    }

    @Test
    void aServerThatAnswersNothingGetsOneWindowOfCallsAndTheRestAreRefusedUnsent() {
        App app = app();
        Conditions.insist(() -> app.lua().execute(QUICK, Long.class));
        long before = runs(redis);
        redis.freeze();
        List<Object> ends = flood(app, QUICK, 4000).stream()
                .<Object>map(call -> failureOf(call).getClass())
                .toList();
        redis.thaw();

        assertThat(Collections.frequency(ends, StoreUnavailableException.class)).isGreaterThanOrEqualTo(4000 - 128);
        assertThat(runs(redis) - before).isLessThanOrEqualTo(128);
    }

    @Test
    void locksAndOrdersGoAheadOfAFloodOfScripts() {
        RedisProcess master = closing(new RedisProcess());
        closing(master.addReplica());
        App app = app(master, PATIENT, "distlock.lock.attempt-timeout=60s");
        app.stock().create("phone", 1, StockOptions.segments(1));
        app.lua().execute(SLOW, Long.class);
        LockHandle lock = app.locks().acquire(LockOptions.key("k"));

        List<CompletableFuture<Long>> flood = flood(app, SLOW, 20_000);
        lock.extend(ofSeconds(60));
        assertThat(lock.isHeld()).isTrue();
        lock.close();
        assertThat(app.stock().deduct(StockOrder.of("phone", "o", 1))).isEqualTo(DeductResult.DEDUCTED);

        assertThat(master.keys("lock:*")).isEmpty();
        assertThat(runs(master)).isLessThan(10_000);
        app.close();
        assertThat(failureOf(flood.get(19_999))).isInstanceOf(StoreUnavailableException.class);
    }

    @Test
    void asynchronousCallsAreRefusedPastTheLimitAndThoseBelowItAreAllAnswered() {
        App app = app(PATIENT, new Timers(Timer.REQUEST_TIMEOUT));
        app.lua().execute(QUICK, Long.class);
        redis.freeze();
        List<CompletableFuture<Long>> calls = flood(app, QUICK, 50_000);
        CompletableFuture<Long> tooMany = app.lua().executeAsync(QUICK, Long.class);
        assertThat(tooMany).isDone();
        assertThat(failureOf(tooMany))
                .isInstanceOf(StoreUnavailableException.class)
                .hasMessageContaining("50000 asynchronous scripts");

        redis.thaw();
        calls.forEach(Conditions::finish);
        assertThat(finish(app.lua().executeAsync(QUICK, Long.class))).isEqualTo(50_002);
    }

    private static List<CompletableFuture<Long>> flood(App app, LuaCall call, int count) {
        return Stream.generate(() -> app.lua().executeAsync(call, Long.class))
                .limit(count)
                .toList();
    }

    private static Throwable failureOf(CompletableFuture<?> call) {
        return Futures.cause(finish(call.handle((value, failure) -> failure)));
    }

    private static long runs(RedisProcess server) {
        return Long.parseLong((String) server.call("GET", "runs"));
    }
}
