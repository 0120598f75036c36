package io.github.distlock.sample.sellers;

import io.github.distlock.stock.StockOptions;
import io.github.distlock.stock.StockOrder;
import io.github.distlock.stock.StockTemplate;
import java.util.UUID;
import org.springframework.stereotype.Service;

/** The stock lies in three parts, which a cluster keeps on different masters. */
@Service("segmented")
class SegmentedSeller implements Seller {
    private final StockTemplate stock;

    SegmentedSeller(StockTemplate stock) {
        this.stock = stock;
    }

    @Override
    public Sale sell(String sku, int quantity) {
        StockOrder order = StockOrder.of(sku, UUID.randomUUID().toString(), quantity);
        return new Sale(stock.deduct(order).isSuccess(), stock.remaining(sku));
    }

    @Override
    public long remaining(String sku) {
        return stock.remaining(sku);
    }

    @Override
    public void loadIfAbsent(String sku, long units) {
        stock.create(sku, units, StockOptions.segments(3));
    }

    @Override
    public void reset(String sku, long units) {
        stock.delete(sku);
        loadIfAbsent(sku, units);
    }
}
