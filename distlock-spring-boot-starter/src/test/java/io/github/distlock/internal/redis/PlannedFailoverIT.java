package io.github.distlock.internal.redis;

import static io.github.distlock.testing.Conditions.eventually;
import static io.github.distlock.testing.Conditions.finish;
import static io.github.distlock.testing.Conditions.inThread;
import static io.github.distlock.testing.Conditions.insist;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.github.distlock.StoreUnavailableException;
import io.github.distlock.lock.LockHandle;
import io.github.distlock.lock.LockOptions;
import io.github.distlock.lock.LockType;
import io.github.distlock.stock.StockOptions;
import io.github.distlock.testing.App;
import io.github.distlock.testing.Cluster;
import io.github.distlock.testing.RedisProcess;
import io.github.distlock.testing.Sentinels;
import io.github.distlock.testing.ServerDependent;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** After SENTINEL FAILOVER the old master goes on taking writes, and they are thrown away. */
@ServerDependent
class PlannedFailoverIT {
    private static final LockOptions KEY = LockOptions.key("k").waitTime(ofSeconds(60));
    private static final LockOptions ONCE = KEY.waitTime(Duration.ZERO);

    @ParameterizedTest
    @CsvSource({"STOCK, 1", "SCRIPT, 1", "SCRIPT_WITH_REQUEST_ID, 2"})
    void aThousandUnitsSellOnce(Till till, int replicas) {
        try (Sentinels redis = new Sentinels(replicas, 1);
                App app = new App(redis)) {
            till.load(app, 1000);
            RedisProcess promoted = redis.failOver(redis.master());
            int sold = till.sellOut(app);
            try (App late = new App(promoted)) {
                assertThat(sold + till.sellOut(late)).isEqualTo(1000);
            }
        }
    }

    @Test
    void withMinReplicasBelowTheirNumberPaymentsRunOnceAndALockHasOneHolder() {
        try (Sentinels redis = new Sentinels(2, 1);
                App app = new App(redis, Payments.class, "distlock.lock.min-replicas=1")) {
            Payments payments = app.get(Payments.class);
            payments.pay("before");
            RedisProcess promoted = redis.failOver(redis.master());
            Future<LockHandle> held = inThread(() -> app.locks().acquire(KEY));
            List<Integer> receipts = IntStream.range(0, 200)
                    .mapToObj(id -> insist(() -> payments.pay("p" + id)))
                    .toList();
            try (LockHandle lock = finish(held);
                    App late = new App(promoted, Payments.class)) {
                assertThat(late.locks().tryAcquire(ONCE)).isEmpty();
                assertThat(lock.isHeld()).isTrue();
                assertThat(IntStream.range(0, 200)
                                .mapToObj(id -> late.get(Payments.class).pay("p" + id)))
                        .isEqualTo(receipts);
                assertThat(payments.runs() + late.get(Payments.class).runs()).isEqualTo(201);
            }
        }
    }

    @Test
    void locksOfEveryTypeThatAreReleasedDuringItAreFreedOnTheNewMaster() {
        try (Sentinels redis = new Sentinels(2, 1);
                App app = new App(redis, "distlock.lock.watchdog-timeout=1h")) {
            List<LockHandle> held = Stream.concat(
                            Stream.of(LockType.values())
                                    .map(type -> LockOptions.key(type.name()).type(type)),
                            Stream.of(LockOptions.key("permit").permits(2)))
                    .map(app.locks()::acquire)
                    .toList();
            RedisProcess promoted = redis.failOver(redis.master());
            held.forEach(LockHandle::close);
            eventually(() -> assertThat(promoted.keys("lock:*")).isEmpty());
        }
    }

    @Test
    void anInstanceThatNeverSawTheReplicaIsNotMisledEither() {
        try (Sentinels redis = new Sentinels(1, 1);
                App first = new App(redis)) {
            RedisProcess replica = redis.replicasOf(redis.master()).get(0);
            replica.kill();
            redis.master().awaitReplicas(0);
            Till.STOCK.load(first, 100);
            try (App unused = new App(redis)) {
                replica.start();
                redis.awaitSettled();
                RedisProcess promoted = redis.failOver(redis.master());
                Future<Integer> others = inThread(() -> Till.STOCK.sellOut(unused));
                int sold = Till.STOCK.sellOut(first) + finish(others);
                try (App late = new App(promoted)) {
                    assertThat(sold + Till.STOCK.sellOut(late)).isEqualTo(100);
                }
            }
        }
    }

    @Test
    void afterAReplicaHasLeftItTakesTheSentinelsWordToGoOn() {
        try (Sentinels redis = new Sentinels(2, 3);
                App app = new App(redis, "distlock.lua.timeout=1s")) {
            RedisProcess master = redis.master();
            List<RedisProcess> replicas = redis.replicasOf(redis.master());
            insist(() -> app.stock().create("phone", 9, StockOptions.segments(1)));
            redis.sentinels().forEach(RedisProcess::kill);
            assertThat(Till.STOCK.sell(app, "with no sentinel")).isTrue();
            replicas.get(0).kill();
            master.awaitReplicas(1);
            assertThatThrownBy(() -> app.locks().acquire(ONCE))
                    .isInstanceOf(StoreUnavailableException.class)
                    .hasMessageContaining("sentinel");
            assertThatThrownBy(() -> Till.STOCK.sell(app, "refused")).isInstanceOf(StoreUnavailableException.class);
            assertThat(app.stock().remaining("phone")).isEqualTo(8);
            redis.sentinels().subList(0, 2).forEach(RedisProcess::start);
            assertThat(insist(() -> Till.STOCK.sell(app, "with two of three"))).isTrue();
        }
    }

    @Test
    void aSentinelThatRefusesTheQuestionIsQuoted() {
        try (Sentinels redis = new Sentinels(0, 1);
                App app = new App(redis)) {
            redis.sentinels().get(0).call("ACL", "SETUSER", "default", "-sentinel");
            assertThatThrownBy(() -> app.locks().acquire(ONCE))
                    .isInstanceOf(StoreUnavailableException.class)
                    .hasMessageContaining("NOPERM");
        }
    }

    @Test
    void aClusterReplicaThatTakesOverUnseenByItsMasterIsFoundOut() {
        try (Cluster cluster = new Cluster(true);
                App app = new App(cluster)) {
            RedisProcess old = cluster.masterOf("units");
            assumeTrue(
                    old.info("redis_version").matches("(6|7\\.0)\\..*"),
                    "From Redis 7.2 the whole cluster forgets the replica, and so the old master remains the right one");
            Till.SCRIPT_WITH_REQUEST_ID.load(app, 100);
            RedisProcess promoted = cluster.replicasOf(old).get(0);
            // The old master forgets the replica, so it does not hear of the takeover and keeps its slots.
            old.call("CLUSTER", "FORGET", promoted.call("CLUSTER", "MYID"));
            promoted.call("CLUSTER", "FAILOVER", "TAKEOVER");
            assertThat(Till.SCRIPT_WITH_REQUEST_ID.sellOut(app)).isEqualTo(100);
            assertThat(promoted.call("GET", "units")).isEqualTo("0");
        }
    }
}
