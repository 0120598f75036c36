package io.github.distlock.internal.stock;

import io.github.distlock.internal.Futures;
import io.github.distlock.stock.StockAdmin;
import io.github.distlock.stock.StockOptions;
import io.github.distlock.stock.StockOrder;
import java.util.Collection;

/** Has the caller's thread wait for each call. */
public record DefaultStockAdmin(Stock stock) implements StockAdmin {
    @Override
    public boolean adjust(String item, long delta, String requestId) {
        return Futures.await(stock.adjust(item, delta, requestId));
    }

    @Override
    public void restore(String item, long total, StockOptions options, Collection<StockOrder> sold) {
        Futures.await(stock.restore(item, total, options, sold));
    }
}
