package io.github.distlock.internal.stock;

import static io.github.distlock.testing.Conditions.eventually;
import static io.github.distlock.testing.Conditions.finish;
import static io.github.distlock.testing.Conditions.inThread;
import static io.github.distlock.testing.Conditions.inThreads;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.github.distlock.stock.DeductResult;
import io.github.distlock.stock.StockAdmin;
import io.github.distlock.stock.StockOptions;
import io.github.distlock.stock.StockOrder;
import io.github.distlock.stock.StockTemplate;
import io.github.distlock.stock.UnknownItemException;
import io.github.distlock.testing.App;
import io.github.distlock.testing.Deployment;
import io.github.distlock.testing.RedisProcess;
import io.github.distlock.testing.Relay;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What segmented stock must do on any deployment of Redis. */
abstract class RedisStockContract<D extends Deployment> extends StockContract {
    final List<Relay> relays = new ArrayList<>();
    D deployment;

    private final List<App> apps = new ArrayList<>();
    private StockTemplate relayed;

    abstract D deploy();

    abstract RedisProcess serverOf(String key);

    @BeforeAll
    void start() {
        deployment = deploy();
        Map<Integer, Integer> ports = new HashMap<>();
        deployment.servers().forEach(server -> {
            relays.add(new Relay(server.port()));
            ports.put(server.port(), relays.get(relays.size() - 1).port());
        });
        stock = open(deployment, "distlock.lua.timeout=30s");
        other = open(deployment, "distlock.lua.timeout=30s");
        admin = apps.get(0).get(StockAdmin.class);
        relayed = open(deployment.properties(ports::get), App.through(ports), "distlock.lua.timeout=1s");
    }

    @BeforeEach
    void heal() {

        relays.forEach(Relay::heal);
    }

    @AfterAll
    void stop() {
        apps.forEach(App::close);
        relays.forEach(Relay::close);
        deployment.close();
    }

    @Test
    void gathersAnOrderFromAllSegmentsAndATooLargeOneChangesNothing() {
        stock.create(item, 3, StockOptions.segments(3));
        List<Object> before = segments().stream()
                .map(key -> serverOf(key).call("HGETALL", key))
                .toList();
        assertThat(stock.deduct(order(1, 4))).isEqualTo(DeductResult.SOLD_OUT);
        assertThat(segments().stream().map(key -> serverOf(key).call("HGETALL", key)))
                .isEqualTo(before);
        assertThat(stock.deduct(order(2, 3))).isEqualTo(DeductResult.DEDUCTED);
        assertThat(stock.remaining(item)).isZero();
    }

    @Test
    void lostRepliesDeductRefundAndAddOnce() {
        stock.create(item, 9, StockOptions.segments(1));
        eventually(() -> assertThat(relayed.remaining(item)).isEqualTo(9));
        // An instance's first write looks the item up, and that reply is not the one to lose.
        eventually(() -> assertThat(relayed.refund(order(2, 1))).isFalse());
        int lost = relays.stream().mapToInt(Relay::lostReplies).sum();
        Runnable loseNext = () -> relays.forEach(relay -> relay.loseNextReplyTo("distlock:stock"));
        loseNext.run();
        assertThat(relayed.deduct(order(1, 4))).isEqualTo(DeductResult.DEDUCTED);
        loseNext.run();
        relayed.add(item, 10);
        assertThat(stock.remaining(item)).isEqualTo(15);
        loseNext.run();
        assertThat(relayed.refund(order(1, 4))).isTrue();
        assertThat(stock.remaining(item)).isEqualTo(19);
        assertThat(relays.stream().mapToInt(Relay::lostReplies).sum()).isEqualTo(lost + 3);
    }

    @Test
    void createLeavesALiveCountAloneAndANewItemForgetsOldOrders() {
        assertThatThrownBy(() -> stock.deduct(order(1, 1))).isInstanceOf(UnknownItemException.class);
        AtomicInteger created = new AtomicInteger();
        inThreads(
                6,
                i -> created.addAndGet(
                        (i % 2 == 0 ? stock : other)
                                        .create(
                                                item,
                                                5,
                                                StockOptions.segments(3).limitPerBuyer(2))
                                ? 1
                                : 0));
        stock.deduct(order(1, 1).by("a"));
        assertThat(created.get() == 1 && !other.create(item, 5, StockOptions.segments(2)))
                .isTrue();
        assertThat(other.remaining(item)).isEqualTo(4);

        List<String> old = segments();
        assertThat(List.of(other.delete(item), other.delete(item))).containsExactly(true, false);
        assertThat(old)
                .allMatch(key ->
                        serverOf(key).call("EXISTS", key, key + ":buyers").equals(0L));
        other.create(item, 7, StockOptions.segments(2));
        assertThat(List.of(stock.deduct(order(2, 1)), stock.deduct(order(1, 1).by("a"))))
                .containsOnly(DeductResult.DEDUCTED);
    }

    @Test
    void aDeductionIsOneScript() {
        stock.create(item, 1000, StockOptions.segments(8));
        stock.deduct(order(0, 1));
        deployment.servers().forEach(server -> ((RedisProcess) server).call("CONFIG", "RESETSTAT"));
        IntStream.rangeClosed(1, 100).forEach(i -> stock.deduct(order(i, 1)));
        assertThat(deployment.servers().stream()
                        .mapToLong(server -> ((RedisProcess) server).calls("evalsha"))
                        .sum())
                .isEqualTo(100);
    }

    /** The client's requests get through up to the nth, so it stops before each step of a transfer in turn. */
    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3, 4, 5, 6})
    void unitsAreConservedWhereverAClientStops(int steps) {
        stock.create(item, 6, StockOptions.segments(3));
        eventually(() -> assertThat(relayed.remaining(item)).isEqualTo(6));
        eventually(() -> assertThat(relayed.refund(order(9, 1))).isFalse());
        AtomicInteger sent = new AtomicInteger();
        relays.forEach(relay ->
                relay.loseRequests(request -> request.contains("distlock:stock") && sent.incrementAndGet() > steps));
        Throwable stopped = catchThrowable(() -> relayed.deduct(order(0, 5)));
        relays.forEach(Relay::cut);
        assertThat(stock.remaining(item)).isEqualTo(stopped == null ? 1 : 6);
        stock.refund(order(0, 5));
        assertThat(stock.deduct(order(steps, 6))).isEqualTo(DeductResult.DEDUCTED);
    }

    /** The second quantity is more than is left, but less than the item was given. */
    @ParameterizedTest
    @ValueSource(longs = {1001, 900})
    void anOrderLargerThanTheStockIsSoldOutWhileRefundsKeepArriving(long quantity) {
        stock.create(item, 1000, StockOptions.segments(16));
        stock.deduct(order(-1, 500));
        AtomicInteger ids = new AtomicInteger();
        AtomicBoolean over = new AtomicBoolean();
        Future<Boolean> refunds = inThread(() -> {
            inThreads(8, thread -> {
                while (!over.get()) {
                    StockOrder small = order(ids.incrementAndGet(), 1);
                    other.deduct(small);
                    other.refund(small);
                }
            });
            return true;
        });
        // With so long a time-out, only a proof that the units are too few can end the call.
        try (App app = new App(deployment, "distlock.lua.timeout=5m")) {
            eventually(() -> assertThat(ids).hasValueGreaterThan(100));
            assertThat(finish(inThread(() -> app.stock().deduct(order(-2, quantity)))))
                    .isEqualTo(DeductResult.SOLD_OUT);
        } finally {
            over.set(true);
        }
        finish(refunds);
    }

    @Test
    void sellingOutManySegmentsReadsThemAllOnlyAFewTimes() {
        stock.create(item, 2560, StockOptions.segments(256));
        deployment.servers().forEach(server -> ((RedisProcess) server).call("CONFIG", "RESETSTAT"));
        AtomicInteger ids = new AtomicInteger();
        AtomicInteger sold = new AtomicInteger();
        inThreads(32, thread -> {
            while ((thread % 2 == 0 ? stock : other)
                    .deduct(order(ids.incrementAndGet(), 1))
                    .isSuccess()) {
                sold.incrementAndGet();
            }
        });
        assertThat(sold).hasValue(2560);
        assertThat(deployment.servers().stream()
                        .mapToLong(server -> ((RedisProcess) server).calls("hgetall"))
                        .sum())
                .isLessThan(256 * 100);
    }

    /** The item's segment keys, by the stored layout. */
    List<String> segments() {
        String key = "distlock:stock:item:" + item;
        List<Object> fields = serverOf(key).list("HMGET", key, "generation", "tags");
        String[] tags = ((String) fields.get(1)).split(" ");
        return IntStream.range(0, tags.length)
                .mapToObj(i -> "distlock:stock:" + tags[i] + ":" + fields.get(0) + ":" + i)
                .toList();
    }

    private StockTemplate open(Object... parts) {
        apps.add(new App(parts));
        return apps.get(apps.size() - 1).stock();
    }
}
