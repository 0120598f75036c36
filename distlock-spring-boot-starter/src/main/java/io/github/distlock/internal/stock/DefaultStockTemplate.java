package io.github.distlock.internal.stock;

import io.github.distlock.internal.LogText;
import io.github.distlock.internal.redis.Durability;
import io.github.distlock.stock.DeductResult;
import io.github.distlock.stock.StockOptions;
import io.github.distlock.stock.StockOrder;
import io.github.distlock.stock.StockTemplate;
import java.time.Duration;
import org.springframework.util.Assert;

/** Checks the input, and gives each call its item and its deadline. */
public final class DefaultStockTemplate implements StockTemplate {
    private static final Duration ADD_RECEIPT = Duration.ofHours(1);

    private final StockRedis store;
    private final Catalog catalog;
    private final Generations generations;
    private final Restocks restocks;

    public DefaultStockTemplate(StockRedis store, Catalog catalog) {
        this.store = store;
        this.catalog = catalog;
        this.generations = new Generations(store, catalog);
        this.restocks = new Restocks(store);
    }

    @Override
    public boolean create(String item, long units, StockOptions options) {
        Checks.units("units", units, 0);
        return generations.create(item, units, options, store.deadline());
    }

    @Override
    public DeductResult deduct(StockOrder order) {
        Checks.units("quantity", order.quantity(), 1);
        long deadline = store.deadline();
        return catalog.with(order.item(), true, deadline, cached -> {
            Item item = cached.item();
            Claim claim = new Claim(
                    item.home(order),
                    order.quantity(),
                    item.keysToDeduct(order),
                    order.buyer(),
                    Ids.random(),
                    store.orderTtl().toMillis(),
                    null);
            Claim.Outcome outcome = new Deduction(store, cached, claim, deadline).run();
            Assert.isTrue(
                    outcome != Claim.Outcome.OTHER_QUANTITY,
                    () -> "The order " + LogText.quoted(order.orderId()) + " was deducted with another quantity than "
                            + order.quantity());
            return DeductResult.valueOf(outcome.name());
        });
    }

    @Override
    public boolean refund(StockOrder order) {
        long deadline = store.deadline();
        return catalog.with(order.item(), true, deadline, cached -> restocks.refund(cached, order, deadline));
    }

    @Override
    public void add(String name, long units) {
        Checks.units("units", units, 1);
        long deadline = store.deadline();
        Duration life = ADD_RECEIPT.plus(store.timeout());
        catalog.with(name, true, deadline, cached -> restocks.add(cached, units, "+" + Ids.random(), life, deadline));
    }

    @Override
    public long remaining(String name) {
        long deadline = store.deadline();
        Scan scan = catalog.with(
                name, false, deadline, cached -> new Segments(store.redis(), cached, deadline).scan(Durability.NONE));
        return Math.max(0, scan.total());
    }

    @Override
    public boolean delete(String item) {
        return generations.delete(item, store.deadline());
    }
}
