package io.github.distlock.internal.sale;

import io.github.distlock.stock.StockAdmin;
import io.github.distlock.stock.StockOptions;
import io.github.distlock.stock.StockOrder;
import java.util.Collection;

/** Passes each call to the store that decides it. */
public record DefaultStockAdmin(Stores stores) implements StockAdmin {
    @Override
    public boolean adjust(String item, long delta, String requestId) {
        return stores.admin().adjust(item, delta, requestId);
    }

    @Override
    public void restore(String item, long total, StockOptions options, Collection<StockOrder> sold) {
        stores.admin().restore(item, total, options, sold);
    }
}
