package io.github.distlock.internal.ledger.books;

import io.github.distlock.internal.SetupException;
import io.github.distlock.internal.database.Database;
import io.github.distlock.internal.database.Link;
import io.github.distlock.internal.jdbc.Sql;
import io.github.distlock.internal.jdbc.Table;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** The ledger's tables, in each database where the application sells. */
public final class LedgerTables implements AutoCloseable {
    private final Table.Settings settings;
    private final Duration orderTtl;
    private final List<Table> tables;

    public LedgerTables(Table.Settings settings, Duration orderTtl) {
        this.settings = settings;
        this.orderTtl = orderTtl;
        this.tables = Stream.of("item", "count", "entry", "cart", "movement")
                .map(name -> new Table(
                        new Table.Layout("stock_" + name, name.equals("cart") ? "expires_at" : null, Duration.ZERO),
                        settings))
                .toList();
    }

    /** On the caller's thread, before another one may have to create the tables. */
    public void awaitMigrations() {
        settings.migrations().run();
    }

    /** Runs statements that can be repeated, on a new connection of distlock's own. It first creates the tables if they are missing. */
    public <T> T useOwn(Database database, Link own, Supplier<T> statements) {
        tables.forEach(table -> table.useOwn(database, own, orderTtl));
        try {
            return statements.get();
        } catch (SetupException dropped) {
            own.restart(false);
            tables.forEach(table -> table.useOwn(
                    database, own, orderTtl, () -> table.withNoDeadline(own).exists("1 = 0")));
            return statements.get();
        }
    }

    /** For statements that wait for rows until the deadline. */
    public Books on(Link link, long deadline) {
        return books(table -> table.on(link, deadline - settings.scheduler().now()));
    }

    public Books withNoDeadline(Link link) {
        return books(table -> table.withNoDeadline(link));
    }

    @Override
    public void close() {
        tables.forEach(Table::close);
    }

    private Books books(Function<Table, Sql> statements) {
        List<Sql> sql = tables.stream().map(statements).toList();
        return new Books(
                new ItemTable(sql.get(0), settings.namespace()),
                new CountTable(sql.get(1)),
                new EntryTable(sql.get(2)),
                new CartTable(sql.get(3), settings.namespace(), orderTtl),
                new MovementTable(sql.get(4)));
    }
}
