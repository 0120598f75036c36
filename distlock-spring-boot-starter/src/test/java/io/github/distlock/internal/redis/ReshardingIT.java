package io.github.distlock.internal.redis;

import static io.github.distlock.testing.Conditions.eventually;
import static io.github.distlock.testing.Conditions.finish;
import static io.github.distlock.testing.Conditions.inThread;
import static io.github.distlock.testing.Conditions.inThreads;
import static io.github.distlock.testing.Conditions.insist;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.github.distlock.StoreUnavailableException;
import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.lock.redis.LockScripts;
import io.github.distlock.internal.lock.redis.LockServer;
import io.github.distlock.internal.lock.store.LockRequest;
import io.github.distlock.lock.LockHandle;
import io.github.distlock.lock.LockOptions;
import io.github.distlock.lock.LockType;
import io.github.distlock.lua.LuaCall;
import io.github.distlock.stock.DeductResult;
import io.github.distlock.stock.StockOptions;
import io.github.distlock.stock.StockOrder;
import io.github.distlock.testing.App;
import io.github.distlock.testing.Cluster;
import io.github.distlock.testing.Conditions;
import io.github.distlock.testing.Relay;
import io.github.distlock.testing.Server;
import io.github.distlock.testing.ServerDependent;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@ServerDependent
class ReshardingIT {
    private static final LuaCall COUNT = LuaCall.source("return redis.call('INCR', KEYS[1])");
    private final Cluster cluster = new Cluster(true);

    @AfterAll
    void stop() {
        cluster.close();
    }

    @Test
    void followsAnAskThatNamesAHost() throws Exception {
        assumeTrue(
                !cluster.servers()
                        .get(0)
                        .list("CONFIG", "GET", "cluster-announce-hostname")
                        .isEmpty(),
                "Redis 7 or later");
        announce("localhost", "hostname");
        try (App app = new App(cluster)) {
            assertFollows(app, "by-name");
        } finally {
            announce("", "ip");
        }
    }

    @Test
    void followsAnAskThroughANatMapper() throws Exception {
        Map<Integer, Relay> relays =
                cluster.servers().stream().collect(Collectors.toMap(Server::port, server -> new Relay(server.port())));
        Map<Integer, Integer> ports = relays.keySet().stream()
                .collect(Collectors.toMap(port -> port, port -> relays.get(port).port()));
        try (App app = new App(cluster, App.through(ports))) {
            assertFollows(app, "mapped");
        } finally {
            relays.values().forEach(Relay::close);
        }
    }

    /** Redis 6.2 answers ASK for a script if any of its keys is missing. */
    @Test
    void aRedirectForOneCallOfABatchDoesNotSendTheOthersAlong() throws Exception {
        LockOptions full = LockOptions.key("{batch}full").permits(2).waitTime(Duration.ZERO);
        try (App app = new App(cluster, "distlock.lock.attempt-timeout=60s")) {
            List<LockHandle> holders =
                    List.of(app.locks().acquire(full), app.locks().acquire(full));
            LockScripts scripts = new LockScripts(app.get(Redis.class), ofSeconds(60), app.get(Scheduler.class));
            LockRequest request = app.engine().request(full, "test");
            cluster.migrate(
                    "{batch}",
                    () -> {
                        List<CompletableFuture<LockServer.Answer>> answers = IntStream.range(0, 40)
                                .mapToObj(i -> scripts.acquire(
                                        i == 20 ? "lock:{batch}full" : "lock:{batch}" + i,
                                        "o",
                                        request,
                                        0,
                                        false,
                                        Long.MAX_VALUE))
                                .toList();
                        assertThat(IntStream.range(0, 40)
                                        .filter(i -> !finish(answers.get(i)).granted()))
                                .containsExactly(20);
                    },
                    () -> {});
            holders.forEach(LockHandle::close);
        }
    }

    @Test
    void locksAndSalesWaitForTheirSlotToMove() throws Exception {
        try (App app = new App(cluster, "distlock.lua.timeout=60s")) {
            app.stock().create("moving", 1_000_000, StockOptions.segments(1));
            String segment = segmentOf("moving");
            String tag = segment.replaceAll(".*(\\{.*}).*", "$1");
            AtomicBoolean moving = new AtomicBoolean(true);
            AtomicInteger sold = new AtomicInteger();
            Future<Boolean> buyers = inThread(() -> {
                List<LockType> types = List.of(LockType.values());
                inThreads(types.size(), thread -> {
                    LockOptions key = LockOptions.key(tag + thread)
                            .type(types.get(thread))
                            .waitTime(ofSeconds(60));
                    while (moving.get()) {
                        StockOrder order =
                                StockOrder.of("moving", UUID.randomUUID().toString(), 1);
                        assertThat(app.locks()
                                        .<DeductResult>execute(
                                                key, lock -> app.stock().deduct(order)))
                                .isEqualTo(DeductResult.DEDUCTED);
                        sold.incrementAndGet();
                    }
                });
                return true;
            });
            for (int round = 0; round < 6; round++) {
                int before = sold.get();
                eventually(() ->
                        assertThat(buyers.isDone() || sold.get() > before + 100).isTrue());
                cluster.migrate(segment, () -> {});
            }
            moving.set(false);
            finish(buyers);
            assertThat(app.stock().remaining("moving")).isEqualTo(1_000_000 - sold.get());
            eventually(() -> assertThat(cluster.leftovers()).noneMatch(key -> key.startsWith("lock:")));
        }
    }

    @Test
    void aSlotThatStaysHalfMovedIsNamed() throws Exception {
        try (App app = new App(cluster, "distlock.lua.timeout=1s")) {
            insist(() -> app.stock().create("stuck", 5, StockOptions.segments(1)));
            String segment = segmentOf("stuck");
            LockOptions key = LockOptions.key(segment).waitTime(Duration.ZERO);
            app.locks().run(key, lock -> {});
            Conditions.Step refused = () -> Stream.<Runnable>of(
                            () -> app.locks().acquire(key), () -> app.stock().deduct(StockOrder.of("stuck", "o", 1)))
                    .forEach(call -> assertThatThrownBy(call::run)
                            .isInstanceOf(StoreUnavailableException.class)
                            .hasMessageContaining("slot " + Slots.of(segment) + " is being moved"));
            cluster.migrate(segment, refused, refused);
            assertThat(app.stock().deduct(StockOrder.of("stuck", "o", 1))).isEqualTo(DeductResult.DEDUCTED);
        }
    }

    @Test
    void locksOfEveryTypeAreRenewedAndReleasedWhileTheirSlotMoves() throws Exception {
        try (App app = new App(cluster, "distlock.lock.watchdog-timeout=1h")) {
            Supplier<List<LockHandle>> take = () -> Stream.concat(
                            Stream.of(LockType.values())
                                    .map(type -> LockOptions.key("{held}" + UUID.randomUUID())
                                            .type(type)),
                            Stream.of(LockOptions.key("{held}" + UUID.randomUUID())
                                    .permits(2)))
                    .map(app.locks()::acquire)
                    .toList();
            Function<List<LockHandle>, Conditions.Step> end = held -> () -> held.forEach(lock -> {
                lock.extend(ofSeconds(60));
                lock.close();
                String name = "lock:" + lock.keys().get(0);
                eventually(() -> assertThat(cluster.leftovers()).doesNotContain(name));
            });
            cluster.migrate("{held}", end.apply(take.get()), end.apply(take.get()));
        }
    }

    private void assertFollows(App app, String key) throws Exception {
        assertThat(app.lua().execute(COUNT.keys(key), long.class)).isOne();
        cluster.migrate(
                key,
                () -> assertThat(app.lua().execute(COUNT.keys(key), long.class)).isEqualTo(2),
                () -> assertThat(app.lua().execute(COUNT.keys(key), long.class)).isEqualTo(3));
    }

    private void announce(String host, String kind) {
        cluster.servers()
                .forEach(server -> server.call(
                        "CONFIG", "SET", "cluster-announce-hostname", host, "cluster-preferred-endpoint-type", kind));
        eventually(() -> assertThat(cluster.servers())
                .noneMatch(server -> server.list("CLUSTER", "SLOTS").toString().contains("?")));
    }

    private String segmentOf(String item) {
        String key = "distlock:stock:item:" + item;
        List<Object> fields = cluster.masterOf(key).list("HMGET", key, "tags", "generation");
        return "distlock:stock:" + fields.get(0) + ":" + fields.get(1) + ":0";
    }
}
