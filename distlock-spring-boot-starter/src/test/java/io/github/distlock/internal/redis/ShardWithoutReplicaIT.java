package io.github.distlock.internal.redis;

import static io.github.distlock.testing.Conditions.eventually;
import static io.github.distlock.testing.Conditions.insist;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.distlock.OutcomeUnknownException;
import io.github.distlock.StoreUnavailableException;
import io.github.distlock.lua.LuaCall;
import io.github.distlock.stock.DeductResult;
import io.github.distlock.stock.StockOptions;
import io.github.distlock.stock.StockOrder;
import io.github.distlock.stock.UnknownItemException;
import io.github.distlock.testing.App;
import io.github.distlock.testing.Cluster;
import io.github.distlock.testing.RedisProcess;
import io.github.distlock.testing.ServerDependent;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** With {@code min-replicas: 1}, one shard of a cluster confirms nothing, and items have a segment on every shard. */
@ServerDependent
class ShardWithoutReplicaIT {
    private static final StockOptions EVERYWHERE = StockOptions.segments(3);
    private static final LuaCall EXISTS = LuaCall.source("return redis.call('EXISTS', KEYS[1])");
    private static Cluster cluster;
    private static App app;
    private static List<String> items;

    @BeforeAll
    static void start() {
        cluster = new Cluster(true);
        RedisProcess alone = cluster.masters().get(0);
        items = IntStream.range(0, 20)
                .mapToObj(i -> "item" + i)
                .filter(item -> cluster.masterOf("distlock:stock:item:" + item) != alone)
                .toList();
        try (App loader = new App(cluster)) {
            items.subList(0, 2).forEach(item -> insist(() -> loader.stock().create(item, 0, EVERYWHERE)));
        }
        cluster.replicasOf(alone).forEach(RedisProcess::kill);
        alone.awaitReplicas(0);
        app = new App(cluster, "distlock.lock.min-replicas=1", "distlock.lua.timeout=1s");
        // A first call connects, which must not use up the timeout of a test.
        items.subList(0, 3)
                .forEach(item ->
                        insist(() -> app.lua().execute(EXISTS.keys("distlock:stock:item:" + item), long.class)));
    }

    @AfterAll
    static void stop() {
        app.close();
        cluster.close();
    }

    @Test
    void soldOutDoesNotRestOnASegmentThatCannotBeConfirmed() {
        // They have different homes, so at least one home can confirm.
        List<StockOrder> orders =
                List.of(StockOrder.of(items.get(0), "order1", 1), StockOrder.of(items.get(0), "order2", 1));
        assertThat(orders)
                .allSatisfy(order -> assertThatThrownBy(() -> app.stock().deduct(order))
                        .isInstanceOf(StoreUnavailableException.class));
        try (App hasty = new App(cluster, "distlock.lock.min-replicas=1", "distlock.stock.wait-for-replicas=false")) {
            assertThat(orders).map(hasty.stock()::deduct).containsOnly(DeductResult.SOLD_OUT);
        }
    }

    @Test
    void aDeletionThatHasBegunIsNotReportedAsRefused() {
        assertThatThrownBy(() -> app.stock().delete(items.get(1)))
                .isInstanceOf(OutcomeUnknownException.class)
                .hasMessageContaining("Delete it again");
        assertThatThrownBy(() -> app.stock().remaining(items.get(1))).isInstanceOf(UnknownItemException.class);
    }

    @Test
    void aRefusedCreationLeavesNoSegments() {
        List<String> before = stockKeys();
        assertThatThrownBy(() -> app.stock().create(items.get(2), 9, EVERYWHERE))
                .isInstanceOf(StoreUnavailableException.class);
        eventually(() -> assertThat(stockKeys()).isEqualTo(before));
    }

    private static List<String> stockKeys() {
        return cluster.masters().stream()
                .flatMap(master -> master.keys("distlock:stock:*").stream())
                .toList();
    }
}
