package io.github.distlock.internal.lock.redis;

import static io.github.distlock.testing.Conditions.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.distlock.StoreUnavailableException;
import io.github.distlock.internal.lock.LockStoreContract;
import io.github.distlock.lock.LockHandle;
import io.github.distlock.lua.LuaCall;
import io.github.distlock.testing.App;
import io.github.distlock.testing.RedisProcess;
import io.github.distlock.testing.Sentinels;
import io.github.distlock.testing.ServerDependent;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class SentinelIT extends LockStoreContract<Sentinels> {
    @Override
    protected Sentinels deploy() {
        return new Sentinels().hurried();
    }

    @Test
    @ServerDependent
    void aHeldLockIsRenewedThroughAFailoverAndScriptsGoOn() {
        RedisProcess old = deployment.master();
        try (App app = newApp(
                "distlock.lock.watchdog-timeout=20s", "distlock.lock.attempt-timeout=1s", "distlock.lua.timeout=60s")) {
            long token = app.locks().<Long>execute(key("k"), lock -> {
                old.kill();
                assertThat(app.lua()
                                .execute(
                                        LuaCall.source(
                                                        "return redis.call('INCR', KEYS[1]) + redis.call('DEL', KEYS[1])")
                                                .keys("n")
                                                .requestId("r"),
                                        long.class))
                        .isEqualTo(2);
                // The client may have heard of the promotion before the sentinel that we ask.
                eventually(() -> assertThat(deployment.master()).isNotSameAs(old));
                RedisProcess promoted = deployment.master();
                promoted.keys("distlock:receipt*").forEach(receipt -> promoted.call("DEL", receipt));
                promoted.call("PEXPIRE", "lock:k", 15_000);
                eventually(
                        () -> assertThat((Long) promoted.call("PTTL", "lock:k")).isGreaterThan(15_000));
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
    void aGrantIsRefusedWhileAConnectedReplicaIsFrozen() {
        RedisProcess replica = deployment.servers().stream()
                .filter(server -> !server.isMaster())
                .findAny()
                .orElseThrow();
        try (App app = newApp("distlock.lock.attempt-timeout=500ms")) {
            app.locks().run(key("k"), lock -> {});
            replica.freeze();
            assertThatThrownBy(() -> app.locks().acquire(key("k").waitTime(Duration.ZERO)))
                    .isInstanceOf(StoreUnavailableException.class);
            eventually(() -> assertThat(deployment.leftovers()).isEmpty());
        } finally {
            replica.thaw();
            deployment.awaitSettled();
        }
    }
}
