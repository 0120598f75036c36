package io.github.distlock.internal.transaction;

import static java.util.Objects.requireNonNull;

import io.github.distlock.internal.database.Database;
import io.github.distlock.internal.database.Link;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The database that a template's caller is using. Only that caller's thread uses this.
 *
 * @param transaction null unless the caller has one there that may write
 * @param held gives a connection that the caller keeps anyway, and so must not wait for a second one beside
 */
public record CallersDatabase(
        Database database,
        @Nullable SqlTransaction transaction,
        @Nullable Supplier<Link> held) {
    /** Runs the work in a transaction of its own. */
    public void connect(Consumer<Link> work) {
        if (held == null) {
            database.connect(work);
        } else {
            database.connectBeside(held.get(), work);
        }
    }

    /** The same tables, for any thread. */
    public Database pinned() {
        if (database.isFixed()) {
            return database;
        }
        if (transaction != null) {
            return database.pinnedTo(transaction.link());
        }
        AtomicReference<Database> pinned = new AtomicReference<>(database);
        connect(link -> pinned.set(database.pinnedTo(link)));
        return requireNonNull(pinned.get());
    }
}
