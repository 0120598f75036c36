package io.github.distlock.internal.transaction;

import io.github.distlock.internal.database.Database;
import io.github.distlock.internal.database.JdbcLink;
import io.github.distlock.internal.database.Link;
import io.github.distlock.internal.database.Pools;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.util.function.ThrowingSupplier;

/** A database that is reached through JDBC. */
interface JdbcDatabase extends Database {
    /** Null if only Hibernate knows how to connect. */
    @Nullable
    DataSource source();

    void open(Consumer<JdbcLink> work) throws SQLException;

    @Override
    default void connect(Consumer<Link> work) {
        apart(() -> {
            open(link -> link.inTransaction(work));
            return true;
        });
    }

    @Override
    default void connectBeside(Link held, Consumer<Link> work) {
        connectAt(isFixed() && this instanceof SourceDatabase ? null : held.place(), work);
    }

    /**
     * Connects without waiting for a full pool, where it knows the pool.
     *
     * @param place null if every connection of the pool has the right tables
     */
    default void connectAt(@Nullable Object place, Consumer<Link> work) {
        DataSource source = source();
        Function<JdbcLink, Optional<JdbcLink>> placed = link -> place == null ? Optional.of(link) : link.at(place);
        apart(() -> {
            try (Connection extra = source == null ? null : Pools.connectSoon(source)) {
                JdbcLink link =
                        extra == null ? null : placed.apply(new JdbcLink(extra)).orElse(null);
                if (link != null) {
                    link.inTransaction(work);
                    return true;
                }
            }
            // On another server, the caller's connection is a replica's.
            open(link -> placed.apply(link).orElse(link).inTransaction(work));
            return true;
        });
    }

    /** Hides the thread's transaction from a data source, which might choose a replica for it, or give its own connection. */
    static <T> T apart(ThrowingSupplier<T> work) {
        boolean readOnly = TransactionSynchronizationManager.isCurrentTransactionReadOnly();
        TransactionSynchronizationManager.setCurrentTransactionReadOnly(false);
        try {
            Supplier<T> translated = () -> JdbcLink.call(work);
            return ThreadTransactions.DYNAMIC ? DynamicTransaction.outside(translated) : translated.get();
        } finally {
            TransactionSynchronizationManager.setCurrentTransactionReadOnly(readOnly);
        }
    }
}
