package io.github.distlock.internal.lua;

import static io.github.distlock.testing.Conditions.eventually;
import static io.github.distlock.testing.Conditions.finish;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.distlock.internal.CallbackPool;
import io.github.distlock.lock.LockHandle;
import io.github.distlock.lock.LockOptions;
import io.github.distlock.lua.LuaCall;
import io.github.distlock.lua.LuaTemplate;
import io.github.distlock.testing.App;
import io.github.distlock.testing.Conditions;
import io.github.distlock.testing.OnRedis;
import io.github.distlock.testing.Timers;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Callbacks that block take a bounded number of threads, and hold up nothing but other callbacks. */
class CallbacksIT extends OnRedis {
    private static final LuaCall ONE = LuaCall.source("return 1");
    private static final String PATIENT = "distlock.lua.timeout=60s";

    @Test
    void tenThousandGetSixtyFourThreadsWhileLocksAreRenewedAndTheirLossIsSignalled() {
        App app = app(new Timers(CallbackPool.STALLED_CALLBACKS), PATIENT, "distlock.lock.watchdog-timeout=3s");
        CompletableFuture<Boolean> unblocked = new CompletableFuture<>();
        Set<Thread> threads = ConcurrentHashMap.newKeySet();
        List<CompletableFuture<Boolean>> calls = whileFrozen(
                10_000,
                () -> app.lua().executeAsync(ONE, Long.class).thenApply(one -> {
                    threads.add(Thread.currentThread());
                    return unblocked.join();
                }));
        eventually(() -> assertThat(threads).hasSize(64));

        LockHandle lock = app.locks().acquire(LockOptions.key("k"));
        CompletableFuture<Boolean> lost = new CompletableFuture<>();
        lock.onLost(() -> lost.complete(true));
        long granted = redis.calls("pexpire");
        eventually(() -> assertThat(redis.calls("pexpire")).as("a renewal").isGreaterThan(granted));
        redis.call("DEL", "lock:k");
        assertThat(finish(lost)).isTrue();
        assertThat(threads).hasSize(64);

        unblocked.complete(true);
        assertThat(calls).allMatch(Conditions::finish);
    }

    @Test
    void callbacksMayWaitForCallsOfTheirOwn() {
        LuaTemplate lua =
                app(new Timers(CallbackPool.STALLED_CALLBACKS), PATIENT).lua();
        assertThat(whileFrozen(1000, () -> nested(lua, 1)))
                .map(Conditions::finish)
                .containsOnly(2L);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void callbacksThatAllWaitForAQueuedOneDoNotStopIt(boolean oldest) {
        LuaTemplate lua = app(PATIENT).lua();
        CompletableFuture<Long> last = new CompletableFuture<>();
        AtomicInteger begun = new AtomicInteger();
        List<CompletableFuture<Long>> calls = whileFrozen(
                64,
                () -> lua.executeAsync(ONE, Long.class)
                        .thenApply(one -> Math.min(begun.incrementAndGet(), last.join())));
        eventually(() -> assertThat(begun).hasValue(64));
        AtomicInteger queued = new AtomicInteger();
        whileFrozen(5000, () -> {
            boolean awaited = queued.incrementAndGet() == (oldest ? 1 : 5000);
            return lua.executeAsync(ONE, Long.class).thenApply(one -> awaited && last.complete(one));
        });
        assertThat(calls).map(Conditions::finish).containsOnly(1L);
    }

    private static CompletableFuture<Long> nested(LuaTemplate lua, int depth) {
        return lua.executeAsync(ONE, Long.class)
                .thenApply(
                        one -> depth == 0 ? one : one + nested(lua, depth - 1).join());
    }

    /** So that no callback runs on the test's thread. */
    private <T> List<CompletableFuture<T>> whileFrozen(int count, Supplier<CompletableFuture<T>> call) {
        redis.freeze();
        List<CompletableFuture<T>> calls = Stream.generate(call).limit(count).toList();
        redis.thaw();
        return calls;
    }
}
