package io.github.distlock.internal.sale;

import io.github.distlock.internal.SetupException;
import io.github.distlock.internal.checkout.Checkout;
import io.github.distlock.internal.checkout.Order;
import io.github.distlock.internal.jdbc.JdbcProperties;
import io.github.distlock.internal.ledger.Ledger;
import io.github.distlock.internal.stock.Stock;
import io.github.distlock.internal.stock.StockProperties;
import io.github.distlock.internal.transaction.Transactions;
import io.github.distlock.stock.CheckoutTemplate;
import io.github.distlock.stock.StockAdmin;
import io.github.distlock.stock.StockTemplate;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Chooses who decides each call: the ledger if the caller has a database, and else Redis alone. */
public final class Stores {
    private final StockProperties.Store store;
    private final @Nullable Ledger ledger;
    private final RedisStock redis;

    /** @param ledger null in an application with no spring-jdbc */
    public Stores(Stock stock, @Nullable Ledger ledger, JdbcProperties jdbc, Transactions transactions) {
        this.store = stock.context().properties().store();
        this.ledger = store == StockProperties.Store.REDIS || !jdbc.enabled() ? null : ledger;
        this.redis = new RedisStock(stock, new RedisAlone(stock.context(), transactions));
        if (store == StockProperties.Store.JDBC && this.ledger == null) {
            throw jdbc.enabled()
                    ? new SetupException(
                            "distlock.stock.store=jdbc needs spring-jdbc", "Add it, or a starter that brings it")
                    : new SetupException(
                            "distlock.stock.store=jdbc needs the database, but distlock.jdbc.enabled is false",
                            "Remove one of them");
        }
    }

    StockTemplate stock() {
        return this.<StockTemplate>onLedger(found -> found.stock().map(each -> each))
                .orElse(redis);
    }

    StockAdmin admin() {
        return this.<StockAdmin>onLedger(found -> found.stock().map(each -> each))
                .orElse(redis);
    }

    CheckoutTemplate checkout(Checkout carts) {
        return onLedger(found -> found.checkout(carts)).orElseGet(() -> new RedisCheckout(carts, redis.alone()));
    }

    /** For a thread of distlock's own, which has no tenant. */
    CheckoutTemplate checkoutOf(Order record, Checkout carts) {
        return Optional.ofNullable(ledger)
                .flatMap(found -> found.checkoutOf(record, carts))
                .orElseGet(() -> new RedisCheckout(carts, redis.alone()));
    }

    private <T> Optional<T> onLedger(Function<Ledger, Optional<T>> call) {
        Optional<T> found = Optional.ofNullable(ledger).flatMap(call);
        if (found.isEmpty() && store == StockProperties.Store.JDBC) {
            throw new SetupException(
                    "distlock.stock.store is jdbc, but the application has no JDBC or JPA transaction manager",
                    "Add a data source, or remove the setting");
        }
        return found;
    }
}
