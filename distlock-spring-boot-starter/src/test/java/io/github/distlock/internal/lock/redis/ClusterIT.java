package io.github.distlock.internal.lock.redis;

import static io.github.distlock.testing.Conditions.eventually;
import static io.github.distlock.testing.Conditions.finish;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.github.distlock.internal.lock.LockStoreContract;
import io.github.distlock.lock.LockHandle;
import io.github.distlock.lua.LuaCall;
import io.github.distlock.testing.App;
import io.github.distlock.testing.Cluster;
import io.github.distlock.testing.RedisProcess;
import io.github.distlock.testing.ServerDependent;
import java.util.List;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ClusterIT extends LockStoreContract<Cluster> {
    private static final LuaCall ECHO = LuaCall.source("return KEYS[1]");

    @Override
    protected Cluster deploy() {
        return new Cluster(true);
    }

    @ParameterizedTest
    @ServerDependent
    @ValueSource(strings = {"k", "{tag}k"})
    void exclusiveLocksAndRedissonsRLockExcludeAndWakeEachOther(String key) {
        RLockInterop.check(this::newApp, second, deployment.servers(), key);
    }

    @Test
    @ServerDependent
    void aHeldLockIsRenewedThroughAFailover() {
        RedisProcess old = deployment.masterOf("lock:k");
        try (App app = newApp(
                "distlock.lock.watchdog-timeout=20s", "distlock.lock.attempt-timeout=1s", "distlock.lua.timeout=60s")) {
            long token = app.locks().<Long>execute(key("k"), lock -> {
                old.kill();
                assertThat(app.lua().execute(ECHO.keys("lock:k").readOnly(true), String.class))
                        .isEqualTo("lock:k");
                eventually(() -> assertThat(deployment.masterOf("lock:k")).isNotSameAs(old));
                awaitRenewal("lock:k", 15_000);
                assertThat(isBusy(second, key("k"))).isTrue();
                return lock.fencingToken();
            });
            assertThat(second.locks().<Long>execute(key("k"), LockHandle::fencingToken))
                    .isGreaterThan(token);
        } finally {
            old.start();
            deployment.awaitSettled();
        }
    }

    @Test
    @ServerDependent
    void aHeldLockAndScriptsFollowAMigratingSlot() throws Exception {
        try (App app = newApp("distlock.lock.watchdog-timeout=6s");
                LockHandle lock = app.locks().acquire(key("moving"))) {
            deployment.migrate("lock:moving", () -> {
                lock.extend(ofSeconds(6));
                assertThat(app.lua().execute(ECHO.keys("lock:moving"), String.class))
                        .isEqualTo("lock:moving");
            });
            awaitRenewal("lock:moving", 4000);
            assertThat(lock.isHeld() && isBusy(second, key("moving"))).isTrue();
        }
    }

    @Test
    @ServerDependent
    void aFrozenShardHoldsUpNeitherRenewalsNorCallsOnTheOthers() {
        RedisProcess frozen = deployment.masterOf("lock:k");
        String elsewhere = IntStream.range(0, 100)
                .mapToObj(i -> "k" + i)
                .filter(key -> deployment.masterOf("lock:" + key) != frozen)
                .findFirst()
                .orElseThrow();
        RedisProcess other = deployment.masterOf("lock:" + elsewhere);
        // With no failover and these time-outs, whatever waited for the frozen shard would never end.
        deployment.servers().forEach(server -> server.call("CONFIG", "SET", "cluster-node-timeout", 600_000));
        try (App app = newApp(
                "distlock.lock.watchdog-timeout=3s", "distlock.lock.attempt-timeout=10m", "distlock.lua.timeout=10m")) {
            List<LockHandle> held =
                    List.of(app.locks().acquire(key("k")), app.locks().acquire(key(elsewhere)));
            frozen.freeze();
            Future<String> stuck = app.lua().executeAsync(ECHO.keys("lock:k"), String.class);
            eventually(() -> assertThat(held.get(0).isHeld()).isFalse());
            assertThat(app.lua().execute(ECHO.keys("lock:" + elsewhere), String.class))
                    .endsWith(elsewhere);
            assertThat(held.get(1).isHeld()
                            && other.call("EXISTS", "lock:" + elsewhere).equals(1L))
                    .isTrue();
            frozen.thaw();
            assertThat(finish(stuck)).isEqualTo("lock:k");
            held.forEach(LockHandle::close);
        } finally {
            frozen.thaw();
            deployment.awaitSettled();
            deployment.servers().forEach(server -> server.call("CONFIG", "SET", "cluster-node-timeout", 1500));
        }
    }

    @Test
    @ServerDependent
    void scriptKeysInDifferentSlotsAreRefusedWithAHint() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> first.lua().execute(ECHO.keys("a", "b"), String.class))
                .withMessageContaining("hash tag");
        assertThat(first.lua().execute(ECHO.keys("{s}a", "{s}b"), String.class)).isEqualTo("{s}a");
    }

    private void awaitRenewal(String name, long shortenedTo) {
        RedisProcess master = deployment.masterOf(name);
        master.call("PEXPIRE", name, shortenedTo);
        eventually(() -> assertThat((Long) master.call("PTTL", name)).isGreaterThan(shortenedTo));
    }
}
