package io.github.distlock.internal.sale;

import io.github.distlock.stock.DeductResult;
import io.github.distlock.stock.StockOptions;
import io.github.distlock.stock.StockOrder;
import io.github.distlock.stock.StockTemplate;

/** Passes each call to the store that decides it. */
public record DefaultStockTemplate(Stores stores) implements StockTemplate {
    @Override
    public boolean create(String item, long units, StockOptions options) {
        return stores.stock().create(item, units, options);
    }

    @Override
    public DeductResult deduct(StockOrder order) {
        return stores.stock().deduct(order);
    }

    @Override
    public boolean refund(StockOrder order) {
        return stores.stock().refund(order);
    }

    @Override
    public void add(String item, long units) {
        stores.stock().add(item, units);
    }

    @Override
    public long remaining(String item) {
        return stores.stock().remaining(item);
    }

    @Override
    public boolean delete(String item) {
        return stores.stock().delete(item);
    }
}
