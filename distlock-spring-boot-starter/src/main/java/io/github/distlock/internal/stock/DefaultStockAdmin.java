package io.github.distlock.internal.stock;

import io.github.distlock.internal.LogText;
import io.github.distlock.stock.StockAdmin;
import io.github.distlock.stock.StockOptions;
import io.github.distlock.stock.StockOrder;
import java.util.Collection;
import java.util.List;
import org.springframework.util.Assert;

/** A correction is a top-up or a deduction on the first segment. Both kinds keep their receipt under one key. */
public final class DefaultStockAdmin implements StockAdmin {
    private static final String RECEIPT = "=";

    private final StockRedis store;
    private final Catalog catalog;
    private final Restocks restocks;

    public DefaultStockAdmin(StockRedis store, Catalog catalog) {
        this.store = store;
        this.catalog = catalog;
        this.restocks = new Restocks(store);
    }

    @Override
    public boolean adjust(String item, long delta, String requestId) {
        Checks.units("delta", delta, -Checks.MAX_UNITS);
        Checks.text("requestId", requestId);
        long deadline = store.deadline();
        return catalog.with(item, true, deadline, cached -> {
            if (delta < 0) {
                return remove(cached, -delta, requestId, deadline);
            }
            checkSame(restocks.add(cached, delta, RECEIPT + requestId, store.orderTtl(), deadline), requestId);
            return true;
        });
    }

    @Override
    public void restore(String item, long total, StockOptions options, Collection<StockOrder> sold) {
        Checks.text("item", item);
        Checks.units("total", total, 0);
        new Restoration(store, catalog, item, options).run(total, List.copyOf(sold));
    }

    private boolean remove(Catalog.Cached cached, long units, String requestId, long deadline) {
        String first = cached.item().segments().get(0);
        List<String> keys = List.of(first, first + RECEIPT + requestId);
        Claim claim = new Claim(
                0,
                units,
                keys,
                null,
                "removed",
                store.orderTtl().toMillis(),
                store.clock().now());
        Claim.Outcome outcome = new Deduction(store, cached, claim, deadline).run();
        checkSame(outcome == Claim.Outcome.DEDUCTED || outcome == Claim.Outcome.SOLD_OUT, requestId);
        return outcome == Claim.Outcome.DEDUCTED;
    }

    private static void checkSame(boolean same, String requestId) {
        Assert.isTrue(same, () -> "The request " + LogText.quoted(requestId) + " was made with another delta");
    }
}
