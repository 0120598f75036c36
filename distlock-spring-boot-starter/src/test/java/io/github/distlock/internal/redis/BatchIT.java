package io.github.distlock.internal.redis;

import static io.github.distlock.testing.Conditions.eventually;
import static io.github.distlock.testing.Conditions.finish;
import static io.github.distlock.testing.Conditions.inThread;
import static io.github.distlock.testing.Conditions.inThreads;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.distlock.DistlockException;
import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.lock.redis.LockScripts;
import io.github.distlock.internal.lock.redis.LockServer;
import io.github.distlock.internal.lock.store.LockRequest;
import io.github.distlock.lock.LockOptions;
import io.github.distlock.lock.LockTemplate;
import io.github.distlock.stock.DeductResult;
import io.github.distlock.stock.StockOptions;
import io.github.distlock.stock.StockOrder;
import io.github.distlock.stock.StockTemplate;
import io.github.distlock.testing.App;
import io.github.distlock.testing.Cluster;
import io.github.distlock.testing.Conditions;
import io.github.distlock.testing.OnRedis;
import io.github.distlock.testing.Relay;
import io.github.distlock.testing.ServerDependent;
import io.github.distlock.testing.Timers;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Calls that share a run of their script. They gather behind a first call, since the clock stands still. */
@ServerDependent
class BatchIT extends OnRedis {
    private final Timers clock = new Timers(PipelinedConnection.NEXT_PIPELINE);
    private Relay network;
    private App app;
    private LockScripts scripts;
    private LockRequest request;

    @BeforeEach
    void start() {
        redis.call("ACL", "SETUSER", "shop", "on", ">pw", "~lock:*", "~distlock:*", "allchannels", "+@all");
        clock.stopClockAt(ofSeconds(1));
        network = relay();
        app = app(network, clock, "redis.username=shop", "redis.password=pw");
        scripts = new LockScripts(app.get(Redis.class), ofHours(1), app.get(Scheduler.class));
        request = app.engine().request(LockOptions.key("k"), "test");
        app.locks().run(LockOptions.key("warm"), lock -> {});
    }

    @Test
    void upToThirtyTwoShareOneRun() {
        holdTheConnection();
        long before = redis.calls("evalsha");
        List<CompletableFuture<LockServer.Answer>> answers = IntStream.range(0, 65)
                .mapToObj(i -> acquire("lock:" + i, "o" + i))
                .toList();
        network.heal();
        assertThat(answers).allMatch(answer -> finish(answer).granted());
        assertThat(redis.calls("evalsha") - before).isEqualTo(3);
        assertThat(answers.stream().map(answer -> finish(answer).value()))
                .isSorted()
                .doesNotHaveDuplicates();
        assertThat(IntStream.range(0, 65)).allMatch(i -> "1".equals(redis.call("HGET", "lock:" + i, "o" + i)));
    }

    @Test
    void theCounterEndsAtTheLastTokenOfARun() {
        holdTheConnection();
        List<CompletableFuture<LockServer.Answer>> answers = List.of(acquire("lock:a", "o"), acquire("lock:b", "o"));
        network.heal();
        long last = finish(answers.get(1)).value();
        assertThat(redis.call("GET", "distlock:token")).isEqualTo(Long.toString(last));
    }

    @ParameterizedTest
    @CsvSource({"lock:list, WRONGTYPE", "forbidden, NOPERM"})
    void oneCallsErrorDoesNotTouchTheOthers(String name, String error) {
        redis.call("RPUSH", "lock:list", 1);
        redis.call("HSET", "lock:busy", "other", 1);
        holdTheConnection();
        List<CompletableFuture<LockServer.Answer>> answers = Stream.of("lock:a", name, "lock:busy", "lock:b")
                .map(each -> acquire(each, "o"))
                .toList();
        network.heal();
        assertThatThrownBy(() -> finish(answers.get(1)))
                .isExactlyInstanceOf(DistlockException.class)
                .hasMessageContaining(error);
        assertThat(Stream.of(0, 2, 3).map(i -> finish(answers.get(i)).granted()))
                .containsExactly(true, false, true);
    }

    @Test
    void callsOnOneKeyKeepTheirOrderAndGetRisingTokens() {
        holdTheConnection();
        scripts.releaseOnce("lock:other", "o", app.engine().request(LockOptions.key("k"), "test"), 0);
        Future<LockServer.Answer> first = acquire("lock:k", "first");
        scripts.releaseOnce("lock:k", "first", app.engine().request(LockOptions.key("k"), "test"), 0);
        Future<LockServer.Answer> second = acquire("lock:k", "second");
        network.heal();
        assertThat(List.of(finish(first).granted(), finish(second).granted())).containsOnly(true);
        assertThat(finish(second).value()).isGreaterThan(finish(first).value());
    }

    @Test
    void ordersInOneRunSellEachUnitOnceAndKeepTheBuyersLimit() {
        StockTemplate stock = app.stock();
        stock.create("phone", 31, StockOptions.segments(1).limitPerBuyer(4));
        inThreads(32, i -> stock.remaining("phone"));
        stock.deduct(StockOrder.of("phone", "warm", 1).by("warm"));
        network.holdReplies();
        long before = redis.calls("evalsha");
        List<Thread> callers = new CopyOnWriteArrayList<>();
        // Each order comes twice, and each of ten buyers has three.
        List<CompletableFuture<DeductResult>> results = IntStream.range(0, 60)
                .mapToObj(i -> inThread(() -> {
                    callers.add(Thread.currentThread());
                    return stock.deduct(StockOrder.of("phone", "o" + i / 2, 2).by("buyer" + i / 6));
                }))
                .toList();
        eventually(() -> assertThat(callers)
                .hasSize(60)
                .allMatch(caller -> LockSupport.getBlocker(caller) != null
                        && LockSupport.getBlocker(caller).toString().contains("CountDownLatch")));
        network.heal();
        assertThat(results)
                .map(Conditions::finish)
                .filteredOn(DeductResult.DEDUCTED::equals)
                .hasSize(15);
        assertThat(results)
                .map(Conditions::finish)
                .filteredOn(DeductResult.ALREADY_DEDUCTED::equals)
                .hasSize(15);
        assertThat(redis.calls("evalsha") - before).isLessThan(10);
        assertThat(stock.remaining("phone")).isZero();
        assertThat(redis.list("HVALS", redis.keys("*:buyers").get(0)))
                .containsAnyOf("4")
                .isSubsetOf("1", "2", "4");
    }

    @Test
    void onAClusterOnlyCallsInOneSlotShare() {
        Cluster cluster = closing(new Cluster(false));
        LockTemplate locks =
                closing(new App(cluster, "distlock.lock.attempt-timeout=60s")).locks();
        LockOptions all = LockOptions.keys(
                IntStream.range(0, 600).mapToObj(i -> "{" + i % 6 + "}" + i).toList());
        locks.run(all, lock -> {});
        cluster.servers().forEach(master -> master.call("CONFIG", "RESETSTAT"));
        locks.run(all, lock -> {});
        assertThat(cluster.servers())
                .allMatch(master -> master.info("errorstat_CROSSSLOT").isEmpty());
        assertThat(cluster.servers().stream()
                        .mapToLong(master -> master.calls("evalsha"))
                        .sum())
                .isLessThan(1200);
    }

    private void holdTheConnection() {
        network.holdReplies();
        acquire("lock:ahead", "o");
        eventually(() -> assertThat(redis.call("EXISTS", "lock:ahead")).isEqualTo(1L));
    }

    private CompletableFuture<LockServer.Answer> acquire(String name, String owner) {
        return scripts.acquire(name, owner, request, 0, false, Long.MAX_VALUE);
    }
}
