package io.github.distlock.internal.jdbc;

import io.github.distlock.internal.transaction.SeparateTransactions;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import javax.sql.DataSource;
import org.springframework.jdbc.datasource.DataSourceUtils;

/** Steps on a connection that do not touch distlock's tables. */
public final class JdbcConnections {
    private JdbcConnections() {}

    /** Runs the work on a connection of its own, whatever transactions the thread has, and commits it. */
    public static void apart(DataSource source, Consumer<Connection> work) {
        try {
            SeparateTransactions.withConnection(source, connection -> commit(connection, work));
        } catch (SQLException e) {
            throw Sql.failure(e);
        }
    }

    /** Runs the work on a connection that no transaction is using, and commits it. */
    public static void commit(Connection connection, Consumer<Connection> work) {
        try {
            if (connection.getAutoCommit()) {
                work.accept(connection);
                return;
            }
            try {
                work.accept(connection);
            } catch (RuntimeException e) {
                connection.rollback();
                throw e;
            }
            connection.commit();
        } catch (SQLException e) {
            throw Sql.failure(e);
        }
    }

    /**
     * Runs the work in an open transaction, which is left as it was if the work fails.
     *
     * @param ifNotUndone runs if that could not be done, as when MySQL has rolled everything back after a deadlock
     */
    public static void undoable(Connection connection, Runnable work, Runnable ifNotUndone) {
        try {
            Savepoint savepoint = connection.setSavepoint();
            try {
                work.run();
            } catch (RuntimeException e) {
                try {
                    connection.rollback(savepoint);
                } catch (SQLException gone) {
                    e.addSuppressed(gone);
                    ifNotUndone.run();
                }
                throw e;
            }
            connection.releaseSavepoint(savepoint);
        } catch (SQLException e) {
            ifNotUndone.run();
            throw Sql.failure(e);
        }
    }

    /** Whether its transaction reads from one snapshot throughout. */
    public static boolean keepsSnapshot(Connection connection) {
        return Sql.call(() -> connection.getTransactionIsolation() > Connection.TRANSACTION_READ_COMMITTED);
    }

    /** Whether both see the same tables. Their data sources do not tell, since one may route, and two may be alike. */
    public static boolean areAlike(Connection one, Connection other) {
        return Sql.call(
                () -> databaseOf(one).equals(databaseOf(other)) && Objects.equals(one.getSchema(), other.getSchema()));
    }

    /** The URL of the database, read on the transaction's connection if there is one. */
    static String urlOf(DataSource source) {
        Connection connection = DataSourceUtils.getConnection(source);
        try {
            Dialect.of(connection);
            return connection.getMetaData().getURL();
        } catch (SQLException e) {
            throw Sql.failure(e);
        } finally {
            DataSourceUtils.releaseConnection(connection, source);
        }
    }

    private static List<?> databaseOf(Connection connection) throws SQLException {
        return Arrays.asList(connection.getMetaData().getURL().split("[?;]", 2)[0], connection.getCatalog());
    }
}
