package io.github.distlock.internal.lua;

import static io.github.distlock.testing.Conditions.eventually;
import static io.github.distlock.testing.Conditions.finish;
import static io.github.distlock.testing.Conditions.inThread;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.distlock.internal.Timer;
import io.github.distlock.lua.LuaCall;
import io.github.distlock.lua.LuaTemplate;
import io.github.distlock.testing.OnRedis;
import io.github.distlock.testing.RedisProcess;
import io.github.distlock.testing.Resp;
import io.github.distlock.testing.Timers;
import java.io.IOException;
import java.util.concurrent.Future;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A call that the server turned away is sent again, unseen, and runs once. */
class RetryIT extends OnRedis {
    private static final LuaCall COUNT =
            LuaCall.source("return redis.call('INCR', KEYS[1])").keys("runs");

    private RedisProcess server;
    private Timers retries;
    private LuaTemplate lua;

    @BeforeEach
    void start() {
        server = closing(new RedisProcess("lua-time-limit 100", "key-load-delay 200000"));
        retries = new Timers(Timer.RETRY);
        lua = app(server, retries, "distlock.lua.timeout=10m").lua();
        lua.execute(COUNT.keys("warm-up"), long.class);
    }

    @Test
    void whileTheServerLoadsItsData() {
        // A loading server answers after each 2MB, and this one needs 24 seconds for all.
        redis.call("CONFIG", "SET", "rdbcompression", "no");
        redis.call("EVAL", "for i = 1, 120 do redis.call('SETRANGE', i, 2^19, 'x') end", 0);
        server.call("REPLICAOF", "127.0.0.1", redis.port());
        eventually(() -> assertThat(server.info("loading")).isEqualTo("1"));
        assertRunsOnceAfter(() -> {
            server.kill();
            server.start();
        });
    }

    @Test
    void whileTheServerIsAReplica() {
        server.call("REPLICAOF", "127.0.0.1", silentMaster());
        assertRunsOnceAfter(() -> server.call("REPLICAOF", "NO", "ONE"));
    }

    @Test
    void whileTheServerIsAReplicaThatHasLostItsMaster() {
        server.call("CONFIG", "SET", "replica-serve-stale-data", "no");
        server.call("REPLICAOF", "127.0.0.1", silentMaster());
        assertRunsOnceAfter(() -> server.call("REPLICAOF", "NO", "ONE"));
    }

    @Test
    void whileTheServerHasTooFewReplicasToWrite() {
        server.call("CONFIG", "SET", "min-replicas-to-write", 1);
        assertRunsOnceAfter(() -> server.call("CONFIG", "SET", "min-replicas-to-write", 0));
    }

    @Test
    void whileAnotherClientsScriptBlocksTheServer() throws IOException {
        Resp other = closing(new Resp(server.port(), null));
        Future<Object> endless = inThread(() -> other.call("EVAL", "while true do end", 0));
        eventually(() -> assertThatThrownBy(() -> server.call("PING")).hasMessageContaining("BUSY"));
        assertRunsOnceAfter(() -> {
            server.call("SCRIPT", "KILL");
            assertThatThrownBy(() -> finish(endless)).hasMessageContaining("killed");
        });
    }

    @Test
    void aCallWhoseReceiptWasRefusedPublishesOnce() {
        server.call("REPLICAOF", "127.0.0.1", silentMaster());
        Future<Long> call = lua.executeAsync(
                LuaCall.source("return redis.call('PUBLISH', 'news', 1)").requestId("r"), Long.class);
        retries.awaitHeld();
        server.call("REPLICAOF", "NO", "ONE");
        retries.fireHeld();
        finish(call);
        assertThat(server.calls("publish")).isOne();
    }

    private int silentMaster() {
        redis.freeze();
        return redis.port();
    }

    private void assertRunsOnceAfter(Runnable recovery) {
        Future<Long> call = lua.executeAsync(COUNT, Long.class);
        eventually(() -> assertThat(call.isDone() || retries.isHolding()).isTrue());
        if (call.isDone()) {
            throw new AssertionError("It was not retried, and gave " + finish(call));
        }
        recovery.run();
        // A call that is safe to repeat takes the blow if the connection has died unnoticed.
        eventually(() -> lua.executeAsync(LuaCall.source("return 1").readOnly(true), Long.class)
                .get(1, SECONDS));
        retries.fireHeld();
        assertThat(finish(call)).isOne();
        assertThat(server.call("GET", "runs")).isEqualTo("1");
    }
}
