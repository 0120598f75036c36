package io.github.distlock.internal.ledger;

import io.github.distlock.DistlockException;
import io.github.distlock.internal.Futures;
import io.github.distlock.internal.Telemetry;
import io.github.distlock.internal.checkout.Checkout;
import io.github.distlock.internal.checkout.Order;
import io.github.distlock.internal.jdbc.Table;
import io.github.distlock.internal.ledger.books.LedgerTables;
import io.github.distlock.internal.ledger.mirror.Mirror;
import io.github.distlock.internal.stock.CartLine;
import io.github.distlock.internal.stock.Handover;
import io.github.distlock.internal.stock.Refusals;
import io.github.distlock.internal.stock.StockContext;
import io.github.distlock.internal.transaction.CallersDatabase;
import io.github.distlock.internal.transaction.CallersDatabases;
import io.github.distlock.stock.CheckoutTemplate;
import java.util.Optional;

/** The stock ledger of one application. It needs spring-jdbc. */
public final class Ledger implements AutoCloseable {
    private final StockContext context;
    private final CallersDatabases databases;
    private final LedgerTables tables;
    private final Items items;

    public Ledger(StockContext context, Table.Settings settings, CallersDatabases databases, Telemetry telemetry) {
        this.context = context;
        this.databases = databases;
        this.tables = new LedgerTables(settings, context.orderTtl());
        this.items = new Items(context, new Followers(context, tables, new Incidents(telemetry)));
    }

    /** For one call of this thread. Empty if the application has no database. */
    public Optional<LedgerStock> stock() {
        return call().map(call -> new LedgerStock(context, items, call));
    }

    /** As {@link #stock}. */
    public Optional<CheckoutTemplate> checkout(Checkout carts) {
        return call().map(call -> checkout(carts, call));
    }

    /**
     * On the database in which this instance has met one of the cart's items, or else on the default one. It is empty for items that live in
     * Redis alone, which may be another application's, and so must not be adopted.
     */
    public Optional<CheckoutTemplate> checkoutOf(Order record, Checkout carts) {
        return record.lines().stream()
                .flatMap(line ->
                        items.followers().databaseOf(Mirror.of(context, line).generation()).stream())
                .findFirst()
                .map(database -> checkout(carts, new Call(new CallersDatabase(database, null, null), tables, context)))
                .or(() -> record.isWithLedger() || record.lines().stream().anyMatch(this::hasLedger)
                        ? databases.now().map(caller -> checkout(carts, byDefault(caller, record)))
                        : Optional.empty());
    }

    @Override
    public void close() {
        items.followers().close();
        tables.close();
    }

    private CheckoutTemplate checkout(Checkout carts, Call call) {
        return new LedgerCheckout(
                carts, new Carts(context, carts.orders(), carts.settlement(), items, call), items, call);
    }

    /** Another tenant's database has no row for a cart that was sold, and would call it expired. */
    private Call byDefault(CallersDatabase caller, Order record) {
        Call call = new Call(caller, tables, context);
        if (record.isWithLedger()
                && !caller.database().isFixed()
                && record.lines().stream().allMatch(line -> items.of(call, line).isEmpty())) {
            throw new DistlockException(Refusals.nameOf(record.id())
                    + " may be sold, and this instance does not know in which database, since its items are gone");
        }
        return call;
    }

    private boolean hasLedger(CartLine line) {
        return Mirror.has(line)
                || !Futures.await(new Handover(context, line.item()).read())
                        .ledger()
                        .isEmpty();
    }

    private Optional<Call> call() {
        return databases.now().map(caller -> new Call(caller, tables, context));
    }
}
