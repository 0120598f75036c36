package io.github.distlock.internal.database;

import io.github.distlock.internal.Futures;
import io.github.distlock.internal.Scheduler;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.sql.SQLTimeoutException;
import java.sql.Savepoint;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.UncategorizedSQLException;
import org.springframework.jdbc.support.SQLExceptionSubclassTranslator;
import org.springframework.util.function.ThrowingSupplier;

/** A JDBC connection as a {@link Link}. */
public final class JdbcLink implements Link {
    private final Connection connection;

    /** Null for the connection's own tables. */
    private final @Nullable Place elsewhere;

    private final Cancellers cancellers;

    private interface Cancellers {
        @Nullable
        Canceller startFor(Statement statement) throws SQLException;
    }

    private interface Execution<T> {
        T run(PreparedStatement statement) throws SQLException;
    }

    private record ResultRow(ResultSet rows) implements Row {
        @Override
        public String text(int column) throws SQLException {
            return rows.getString(column);
        }

        @Override
        public long number(int column) throws SQLException {
            return rows.getLong(column);
        }

        @Override
        public byte @Nullable [] bytes(int column) throws SQLException {
            return rows.getBytes(column);
        }
    }

    public JdbcLink(Connection connection) {
        this(connection, null, statement -> null);
    }

    private JdbcLink(Connection connection, @Nullable Place elsewhere, Cancellers cancellers) {
        this.connection = connection;
        this.elsewhere = elsewhere;
        this.cancellers = cancellers;
    }

    /** Runs a step of JDBC, and throws what the application's own would have. */
    public static <T> T call(ThrowingSupplier<T> step) {
        return step.get((message, e) -> e instanceof SQLException refused ? translate(refused) : Futures.rethrow(e));
    }

    /** The same connection, on the tables of another link's {@link #place}. Empty if those are on another server. */
    public Optional<JdbcLink> at(Object place) {
        Place own = call(() -> Place.of(connection));
        return place instanceof Place wanted && wanted.server().equals(own.server())
                ? Optional.of(wanted.equals(own) ? this : new JdbcLink(connection, wanted, cancellers))
                : Optional.empty();
    }

    /** Runs the work and commits it, on a connection that no transaction is using. */
    public void inTransaction(Consumer<Link> work) {
        call(() -> {
            boolean autoCommit = connection.getAutoCommit();
            connection.setAutoCommit(false);
            try {
                work.accept(this);
                connection.commit();
            } catch (Throwable failure) {
                try {
                    connection.rollback();
                    connection.setAutoCommit(autoCommit);
                } catch (SQLException e) {
                    failure.addSuppressed(e);
                }
                throw failure;
            }
            connection.setAutoCommit(autoCommit);
            return true;
        });
    }

    @Override
    public String product() {
        return call(() -> connection.getMetaData().getDatabaseProductName());
    }

    @Override
    public Object place() {
        return elsewhere == null ? call(() -> Place.of(connection)) : elsewhere;
    }

    @Override
    public boolean isInMemory() {
        return call(() -> Place.of(connection)).server().contains(":h2:mem");
    }

    @Override
    public boolean isPrivate() {
        return call(() -> "jdbc:h2:mem:".equals(connection.getMetaData().getURL()));
    }

    @Override
    public int isolation() {
        return call(connection::getTransactionIsolation);
    }

    @Override
    public String qualify(String table) {
        Place place = elsewhere;
        return place == null || table.contains(".") ? table : call(() -> place.qualifier(connection)) + table;
    }

    @Override
    public int update(String text, List<@Nullable Object> args) throws SQLException {
        return run(text, args, PreparedStatement::executeUpdate);
    }

    @Override
    public <T> List<T> query(String text, List<@Nullable Object> args, Reader<T> reader) throws SQLException {
        return run(text, args, statement -> {
            List<T> values = new ArrayList<>();
            try (ResultSet rows = statement.executeQuery()) {
                while (rows.next()) {
                    values.add(reader.read(new ResultRow(rows)));
                }
            }
            return values;
        });
    }

    @Override
    public Optional<Link> cancellingAt(long deadline, boolean overNetwork, Scheduler scheduler) {
        return Optional.of(new JdbcLink(
                connection,
                elsewhere,
                statement -> new Canceller(statement, connection, scheduler).start(deadline, overNetwork)));
    }

    @Override
    public void undoable(Runnable work, Runnable ifNotUndone) {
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
            release(savepoint);
        } catch (SQLException e) {
            ifNotUndone.run();
            throw translate(e);
        }
    }

    @Override
    public void restart(boolean commit) {
        try {
            if (commit) {
                connection.commit();
            } else {
                connection.rollback();
            }
        } catch (SQLException e) {
            throw translate(e);
        }
    }

    /** Whether no transaction is open on it. */
    public boolean isIdle() {
        return call(connection::getAutoCommit);
    }

    @Override
    public void withoutReadLocks(Runnable work) {
        int level = isolation();
        if (level != Connection.TRANSACTION_SERIALIZABLE && level != Connection.TRANSACTION_READ_UNCOMMITTED) {
            work.run();
            return;
        }
        restartAt(Connection.TRANSACTION_READ_COMMITTED);
        try {
            work.run();
            restart(true);
        } finally {
            restartAt(level);
        }
    }

    @Override
    public void commitEach(List<String> statements) throws SQLException {
        connection.setAutoCommit(true);
        try {
            for (String statement : statements) {
                update(statement, List.of());
            }
        } finally {
            connection.setAutoCommit(false);
        }
    }

    @Override
    public RuntimeException failure(SQLException e) {
        return translate(e);
    }

    private void restartAt(int isolation) {
        restart(false);
        call(() -> {
            connection.setTransactionIsolation(isolation);
            return true;
        });
    }

    private void release(Savepoint savepoint) throws SQLException {
        try {
            connection.releaseSavepoint(savepoint);
        } catch (SQLFeatureNotSupportedException e) {
            // It ends with the transaction.
        }
    }

    private <T> T run(String text, List<@Nullable Object> args, Execution<T> execution) throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement(text)) {
            for (int i = 0; i < args.size(); i++) {
                Object arg = args.get(i);
                if (arg == null || arg instanceof byte[]) {
                    statement.setBytes(i + 1, (byte[]) arg);
                } else {
                    statement.setObject(i + 1, arg);
                }
            }
            Canceller canceller = cancellers.startFor(statement);
            try (canceller) {
                return execution.run(statement);
            } catch (SQLException e) {
                throw canceller != null && canceller.hasFired() ? new SQLTimeoutException(e) : e;
            }
        }
    }

    private static RuntimeException translate(SQLException e) {
        return Objects.requireNonNullElseGet(
                new SQLExceptionSubclassTranslator().translate("distlock", null, e),
                () -> new UncategorizedSQLException("distlock", null, e));
    }
}
