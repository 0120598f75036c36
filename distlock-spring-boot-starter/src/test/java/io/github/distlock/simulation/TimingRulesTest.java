package io.github.distlock.simulation;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.distlock.internal.lock.engine.DefaultLockHandle;
import io.github.distlock.internal.lock.engine.Holder;
import io.github.distlock.lock.LockOptions;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Rules about exact instants, each shown on the virtual clock with no faults. */
class TimingRulesTest {

    private static final LockOptions KEY = LockOptions.key("k");

    private World world;
    private Instance instance;

    @Test
    void aRedLockLeaseEndsBeforeItDoesOnServersWhoseClocksRunFast() {
        start(3, 0.01);
        CompletableFuture<Optional<DefaultLockHandle>> call = call(KEY.leaseTime(ofSeconds(10)), Map.of());

        world.time.runUntil(World.millis(9898) - 1);
        assertThat(granted(call).isHeld()).isTrue();
        world.time.runUntil(World.millis(9898));
        assertThat(granted(call).isHeld())
                .as("after 1% and 2ms less than the lease")
                .isFalse();
        assertThat(world.servers).allMatch(server -> server.has("k", "A"));
        world.time.runUntil(World.millis(9903));
        assertThat(world.servers).noneMatch(server -> server.has("k", "A"));
    }

    @Test
    void aRedLockRenewalAllowsForFastClocksToo() {
        start(3, 0.01);
        CompletableFuture<Optional<DefaultLockHandle>> call = call(KEY.leaseTime(ofSeconds(1)), Map.of());
        world.time.runUntil(World.millis(100));
        Holder.confirmAll(granted(call).holders(), World.millis(10_000));

        world.time.runUntil(World.millis(9998) - 1);
        assertThat(granted(call).isHeld()).isTrue();
        world.time.runUntil(World.millis(9998));
        assertThat(granted(call).isHeld()).isFalse();
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 200})
    void aHolderHandsOffOnlyIfItHasNoMinimumHoldToKeep(int minHold) {
        start(1, 0);
        CompletableFuture<Optional<DefaultLockHandle>> outer = call(KEY, Map.of());
        CompletableFuture<Optional<DefaultLockHandle>> next = call(KEY, Map.of());
        world.time.runUntil(World.millis(5));
        // The outer request allows a hand-off. It is the call that re-enters it that brings the minimum hold.
        Holder holder = granted(outer).holders().iterator().next();
        LockOptions inner = KEY.minHoldTime(ofMillis(minHold));
        granted(call(inner, Holder.enterAll(instance.engine.request(inner, "inner"), key -> holder)))
                .begin()
                .release();

        granted(outer).release();

        world.time.runUntil(World.millis(200));
        assertThat(next.isDone()).isEqualTo(minHold == 0);
        world.time.runUntil(World.millis(220));
        assertThat(granted(next).fencingToken() == granted(outer).fencingToken() + 1)
                .as("handed off")
                .isEqualTo(minHold == 0);
    }

    @ParameterizedTest
    @CsvSource({
        "20, 3000, 1, 60",
        "20, 3000, 5, 33",
        "20, 3000, 20, 15",
        "20, 500, 10, 5",
        "20, 100, 10, 2",
        "1, 3000, 5, 3",
        "500, 3000, 20, 25",
        "0, 3000, 1, 1"
    })
    void theHandOffWindowStretchesForFewHolders(int window, int waitTime, int hold, int holders) {
        world = new World(1, 1, 0);
        instance = new Instance(world, "A", ofMillis(window));
        LockOptions options = KEY.waitTime(ofMillis(waitTime));
        CompletableFuture<Optional<DefaultLockHandle>> holder = call(options, Map.of());
        long now = 0;
        while (!holder.isDone()) {
            world.time.runUntil(now += 10_000);
        }
        int count = 0;
        for (; holder.isDone(); count++) {
            CompletableFuture<Optional<DefaultLockHandle>> next = call(options, Map.of());
            world.time.runUntil(now += World.millis(hold));
            granted(holder).release();
            holder = next;
        }
        assertThat(count).isEqualTo(holders);
    }

    private void start(int servers, double drift) {
        world = new World(1, servers, drift);
        instance = new Instance(world, "A", ofMinutes(1));
    }

    private CompletableFuture<Optional<DefaultLockHandle>> call(LockOptions options, Map<String, Holder> entered) {
        return instance.engine
                .acquisition(instance.engine.request(options, "test"))
                .start(entered, null);
    }

    private static DefaultLockHandle granted(CompletableFuture<Optional<DefaultLockHandle>> call) {
        return call.getNow(Optional.empty()).orElseThrow();
    }
}
