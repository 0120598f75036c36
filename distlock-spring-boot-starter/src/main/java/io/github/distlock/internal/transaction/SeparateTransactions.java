package io.github.distlock.internal.transaction;

import static java.util.Objects.requireNonNull;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.function.Consumer;
import java.util.function.Function;
import javax.sql.DataSource;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.DataSourceUtils;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** Work on a database that is no part of the thread's transactions. */
public final class SeparateTransactions {
    private SeparateTransactions() {}

    /** A new connection to the primary. A data source that routes by Spring's read-only flag would choose a replica. */
    public static void withConnection(DataSource source, Consumer<Connection> work) throws SQLException {
        boolean readOnly = TransactionSynchronizationManager.isCurrentTransactionReadOnly();
        TransactionSynchronizationManager.setCurrentTransactionReadOnly(false);
        try (Connection connection = source.getConnection()) {
            work.accept(connection);
        } finally {
            TransactionSynchronizationManager.setCurrentTransactionReadOnly(readOnly);
        }
    }

    /** One transaction at read committed, for a thread that has none. */
    public static <T> T readCommitted(DataSource source, Function<Connection, T> work) {
        TransactionTemplate template = new TransactionTemplate(new DataSourceTransactionManager(source));
        template.setIsolationLevel(TransactionDefinition.ISOLATION_READ_COMMITTED);
        return requireNonNull(template.execute(status -> work.apply(DataSourceUtils.getConnection(source))));
    }
}
