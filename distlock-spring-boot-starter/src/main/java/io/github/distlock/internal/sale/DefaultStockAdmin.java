package io.github.distlock.internal.sale;

import io.github.distlock.stock.StockAdmin;
import io.github.distlock.stock.StockMovement;
import io.github.distlock.stock.StockOptions;
import io.github.distlock.stock.StockOrder;
import io.github.distlock.stock.StockSnapshot;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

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

    @Override
    public List<String> items(@Nullable String after, int limit) {
        return stores.admin().items(after, limit);
    }

    @Override
    public StockSnapshot snapshot(String item) {
        return stores.admin().snapshot(item);
    }

    @Override
    public List<StockMovement> movements(String item, @Nullable String after, int limit) {
        return stores.admin().movements(item, after, limit);
    }
}
