package io.github.distlock.internal.sale;

import io.github.distlock.internal.Telemetry;
import io.github.distlock.stock.DeductResult;
import io.github.distlock.stock.StockOptions;
import io.github.distlock.stock.StockOrder;
import io.github.distlock.stock.StockTemplate;
import java.util.Locale;
import java.util.function.Function;

/** Passes each call to the store that decides it, and reports the orders. */
public record DefaultStockTemplate(Stores stores, Telemetry telemetry) implements StockTemplate {
    @Override
    public boolean create(String item, long units, StockOptions options) {
        return stores.stock().create(item, units, options);
    }

    @Override
    public DeductResult deduct(StockOrder order) {
        return report(
                "deduct", store -> store.deduct(order), result -> result.name().toLowerCase(Locale.ROOT));
    }

    @Override
    public boolean refund(StockOrder order) {
        return report("refund", store -> store.refund(order), refunded -> refunded ? "refunded" : "nothing_to_refund");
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

    private <T> T report(String method, Function<StockTemplate, T> call, Function<T, String> outcome) {
        StockTemplate store = stores.stock();
        return telemetry
                .start("distlock.stock", method, store instanceof RedisStock ? "redis" : "jdbc")
                .endAfter(() -> call.apply(store), outcome);
    }
}
