package io.github.distlock.internal.sale;

import static io.github.distlock.internal.Futures.await;

import io.github.distlock.internal.SetupException;
import io.github.distlock.internal.stock.RefundStep;
import io.github.distlock.internal.stock.Stock;
import io.github.distlock.internal.transaction.Fate;
import io.github.distlock.internal.transaction.Transaction;
import io.github.distlock.stock.DeductResult;
import io.github.distlock.stock.StockAdmin;
import io.github.distlock.stock.StockMovement;
import io.github.distlock.stock.StockOptions;
import io.github.distlock.stock.StockOrder;
import io.github.distlock.stock.StockSnapshot;
import io.github.distlock.stock.StockTemplate;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Stock that Redis alone decides. A sale follows the rollback of the caller's transaction, and a refund waits for its commit. */
record RedisStock(Stock stock, RedisAlone alone) implements StockTemplate, StockAdmin {
    /** The refunds that wait for one transaction. */
    private record Announced(Set<StockOrder> orders) {}

    @Override
    public boolean create(String item, long units, StockOptions options) {
        alone.requireMemory();
        return await(stock.create(item, units, options));
    }

    @Override
    public DeductResult deduct(StockOrder order) {
        return alone.sell(
                claim -> claim.isEmpty() ? stock.deduct(order) : stock.deduct(order, claim),
                DeductResult::isSuccess,
                claim -> stock.undo(order, claim));
    }

    @Override
    public boolean refund(StockOrder order) {
        alone.requireMemory();
        Transaction open = alone.transaction().orElse(null);
        if (open == null) {
            return await(stock.refund(order));
        }
        Set<StockOrder> announced = open.attributes()
                .get(Announced.class, () -> new Announced(new HashSet<>()))
                .orders();
        String call = stock.context().newId();
        if (announced.contains(order) || !await(stock.refund(order, call, RefundStep.ANNOUNCE))) {
            return false;
        }
        announced.add(order);
        Fate.follow(open, fate -> {
            announced.remove(order);
            return stock.refund(order, call, fate == Fate.COMMITTED ? RefundStep.REFUND : RefundStep.WITHDRAW);
        });
        return true;
    }

    @Override
    public void add(String item, long units) {
        alone.requireMemory();
        await(stock.add(item, units));
    }

    @Override
    public long remaining(String item) {
        return await(stock.remaining(item));
    }

    @Override
    public boolean delete(String item) {
        return await(stock.delete(item));
    }

    @Override
    public boolean adjust(String item, long delta, String requestId) {
        alone.requireMemory();
        return await(stock.adjust(item, delta, requestId));
    }

    @Override
    public void restore(String item, long total, StockOptions options, Collection<StockOrder> sold) {
        alone.requireMemory();
        await(stock.restore(item, total, options, sold));
    }

    @Override
    public List<String> items(@Nullable String after, int limit) {
        throw noLedger("items");
    }

    @Override
    public StockSnapshot snapshot(String item) {
        throw noLedger("snapshot");
    }

    @Override
    public List<StockMovement> movements(String item, @Nullable String after, int limit) {
        throw noLedger("movements");
    }

    private static SetupException noLedger(String method) {
        return new SetupException(
                "StockAdmin." + method + " needs the stock ledger, and this application keeps its stock in Redis alone",
                "Give it a database with a JDBC or JPA transaction manager, and leave distlock.stock.store and distlock.jdbc.enabled at their defaults");
    }
}
