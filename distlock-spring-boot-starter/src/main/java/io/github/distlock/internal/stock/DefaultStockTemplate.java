package io.github.distlock.internal.stock;

import io.github.distlock.internal.Futures;
import io.github.distlock.stock.DeductResult;
import io.github.distlock.stock.StockOptions;
import io.github.distlock.stock.StockOrder;
import io.github.distlock.stock.StockTemplate;

/** Has the caller's thread wait for each call. */
public record DefaultStockTemplate(Stock stock) implements StockTemplate {
    @Override
    public boolean create(String item, long units, StockOptions options) {
        return Futures.await(stock.create(item, units, options));
    }

    @Override
    public DeductResult deduct(StockOrder order) {
        return Futures.await(stock.deduct(order));
    }

    @Override
    public boolean refund(StockOrder order) {
        return Futures.await(stock.refund(order));
    }

    @Override
    public void add(String item, long units) {
        Futures.await(stock.add(item, units));
    }

    @Override
    public long remaining(String item) {
        return Futures.await(stock.remaining(item));
    }

    @Override
    public boolean delete(String item) {
        return Futures.await(stock.delete(item));
    }
}
