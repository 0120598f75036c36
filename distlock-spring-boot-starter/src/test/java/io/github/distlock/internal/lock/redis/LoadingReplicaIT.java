package io.github.distlock.internal.lock.redis;

import static io.github.distlock.testing.Conditions.eventually;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.distlock.lock.LockHandle;
import io.github.distlock.lock.LockOptions;
import io.github.distlock.stock.DeductResult;
import io.github.distlock.stock.StockOptions;
import io.github.distlock.stock.StockOrder;
import io.github.distlock.testing.App;
import io.github.distlock.testing.OnRedis;
import io.github.distlock.testing.RedisProcess;
import io.github.distlock.testing.ServerDependent;
import java.time.Duration;
import org.junit.jupiter.api.Test;

/** A replica is online, but confirms nothing, while it loads its first copy. */
@ServerDependent
class LoadingReplicaIT extends OnRedis {
    private static final LockOptions ONCE = LockOptions.key("k").waitTime(Duration.ZERO);

    @Test
    void locksAndSalesGoOnWhileItLoads() {
        App app = app();
        app.stock().create("phone", 9, StockOptions.segments(1));
        try (LockHandle held = app.locks().acquire(LockOptions.key("held"))) {
            redis.call("EVAL", "for i = 1, 1000 do redis.call('SET', i, i) end", 0);
            // It loads for 200 seconds. It joins once it answers, since it does not while it loads.
            RedisProcess replica = closing(new RedisProcess("key-load-delay 200000"));
            replica.call("REPLICAOF", "127.0.0.1", redis.port());
            eventually(() -> assertThat(redis.onlineReplicas()).isOne());
            held.extend(ofSeconds(60));
            assertThat(app.locks().<Boolean>execute(ONCE, LockHandle::isHeld)).isTrue();
            assertThat(app.stock().deduct(StockOrder.of("phone", "o", 1))).isEqualTo(DeductResult.DEDUCTED);
            assertThatThrownBy(() -> app("distlock.lock.min-replicas=1").locks().acquire(ONCE))
                    .hasMessageContaining("0 of 1 replicas");
            assertThat(redis.info("slave0")).contains("offset=0");
        }
    }
}
