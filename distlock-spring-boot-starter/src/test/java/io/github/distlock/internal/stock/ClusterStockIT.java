package io.github.distlock.internal.stock;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.distlock.stock.DeductResult;
import io.github.distlock.stock.StockOptions;
import io.github.distlock.testing.Cluster;
import io.github.distlock.testing.RedisProcess;
import java.util.List;
import org.junit.jupiter.api.Test;

class ClusterStockIT extends RedisStockContract<Cluster> {
    @Override
    Cluster deploy() {
        return new Cluster(false);
    }

    @Override
    RedisProcess serverOf(String key) {
        return deployment.masterOf(key);
    }

    @Test
    void threeSegmentsLieOnThreeMastersAndStillSellAfterResharding() throws Exception {
        stock.create(item, 1000, StockOptions.segments(3));
        assertThat(segments().stream().map(this::serverOf)).containsExactlyInAnyOrderElementsOf(deployment.masters());
        stock.deduct(order(0, 400));
        for (String segment : segments()) {
            deployment.migrate(segment, () -> assertThat(stock.remaining(item)).isEqualTo(600));
        }
        assertThat(List.of(stock.deduct(order(0, 400)), other.deduct(order(1, 600))))
                .containsExactly(DeductResult.ALREADY_DEDUCTED, DeductResult.DEDUCTED);
    }
}
