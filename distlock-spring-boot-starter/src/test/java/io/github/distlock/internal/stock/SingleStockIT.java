package io.github.distlock.internal.stock;

import static io.github.distlock.testing.Conditions.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.distlock.StoreUnavailableException;
import io.github.distlock.stock.DeductResult;
import io.github.distlock.stock.StockOptions;
import io.github.distlock.stock.StockOrder;
import io.github.distlock.testing.App;
import io.github.distlock.testing.Conditions;
import io.github.distlock.testing.Independent;
import io.github.distlock.testing.RedisProcess;
import io.github.distlock.testing.ServerDependent;
import io.github.distlock.testing.Timers;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

@ServerDependent
class SingleStockIT extends RedisStockContract<Independent> {
    @Override
    Independent deploy() {
        return new Independent(1);
    }

    @Override
    RedisProcess serverOf(String key) {
        return deployment.servers().get(0);
    }

    @Test
    void aLostSegmentIsReportedAndNeverReloaded() {
        stock.create(item, 4, StockOptions.segments(2));
        serverOf(item).call("DEL", segments().get(1));
        assertThat(stock.create(item, 4, StockOptions.segments(2))).isFalse();
        assertThatThrownBy(() -> stock.remaining(item)).hasMessageContaining("lost a segment");
    }

    @Test
    void aTransferThatTheReplicasLackIsNotTakenIn() {
        stock.create(item, 2, StockOptions.segments(2));
        try (App strict = new App(
                deployment,
                "distlock.lock.min-replicas=1",
                "distlock.stock.wait-for-replicas=false",
                "distlock.lua.timeout=1s")) {
            assertThatThrownBy(() -> strict.stock().deduct(order(1, 2))).isInstanceOf(StoreUnavailableException.class);
        }
        assertThat(segments())
                .noneMatch(key -> serverOf(key).call("HKEYS", key).toString().contains("in:"));
        assertThat(stock.deduct(order(2, 2))).isEqualTo(DeductResult.DEDUCTED);
    }

    @Test
    void remembersOrdersAndRefundsForTheOrderTtl() {
        stock.create(item, 2, StockOptions.segments(1));
        try (App app = new App(deployment, "distlock.stock.order-ttl=2h")) {
            app.stock().deduct(StockOrder.of(item, "sold", 1));
            app.stock().deduct(StockOrder.of(item, "refunded", 1));
            app.stock().refund(StockOrder.of(item, "refunded", 1));
            app.stock().refund(StockOrder.of(item, "unknown", 1));
        }
        assertThat(Stream.of("sold", "refunded", "unknown"))
                .allSatisfy(id -> assertThat(
                                (Long) serverOf(item).call("TTL", segments().get(0) + "::" + id))
                        .isBetween(6000L, 7200L));
    }

    @Test
    void afterASellOutCallersShareOneScanWhichTravelsWithTheirOrders() {
        stock.create(item, 0, StockOptions.segments(3));
        Timers scans = new Timers(Scans.NEXT_SCAN);
        try (App app = new App(deployment, scans, "distlock.lua.timeout=60s")) {
            assertThat(app.stock().deduct(order(0, 1))).isEqualTo(DeductResult.SOLD_OUT);
            scans.stopClockAt(Duration.ZERO);
            RedisProcess redis = serverOf(item);
            redis.call("CONFIG", "RESETSTAT");
            List<CompletableFuture<DeductResult>> calls = IntStream.range(0, 100)
                    .mapToObj(id -> app.get(Stock.class).deduct(order(id, 1)))
                    .toList();
            // Each order looks for its record once, and none has waited for the scan to do so.
            eventually(() -> assertThat(redis.calls("get")).isEqualTo(100));
            scans.fireHeld();
            assertThat(calls).map(Conditions::finish).containsOnly(DeductResult.SOLD_OUT);
            assertThat(List.of(redis.calls("get"), redis.calls("hgetall"))).containsExactly(100L, 3L);
        }
    }

    @Test
    void refundsThatNeverPauseEndInSoldOutToo() {
        stock.create(item, 10, StockOptions.segments(2));
        stock.deduct(order(1, 8));
        String segment = segments().get(0);
        relays.get(0).loseRequests(request -> serverOf(item).call("HINCRBY", segment, "restocked", 5) == null);
        try (App app = new App(relays.get(0), "distlock.lua.timeout=6s")) {
            assertThat(app.stock().deduct(order(2, 3))).isEqualTo(DeductResult.SOLD_OUT);
        }
    }

    @Test
    void readsTheDocumentedLayout() {
        RedisProcess redis = serverOf(item);
        redis.call("HSET", "distlock:stock:item:" + item, "generation", "g", "tags", "{1} {2}", "limit", 2);
        redis.call("HSET", "distlock:stock:{1}:g:0", "units", 1, "loaded", 9, "out:1", 4);
        redis.call("HSET", "distlock:stock:{2}:g:1", "units", 2, "loaded", 9, "in:0", 0);
        redis.call("SET", "distlock:stock:{2}:g:1:a:o1", "2:call");
        redis.call("HSET", "distlock:stock:{2}:g:1:buyers", "a", 2);
        assertThat(stock.remaining(item)).isEqualTo(7);
        assertThat(Stream.of("o1", "o2")
                        .map(id -> stock.deduct(StockOrder.of(item, id, 2).by("a"))))
                .containsExactly(DeductResult.ALREADY_DEDUCTED, DeductResult.LIMIT_REACHED);
    }
}
