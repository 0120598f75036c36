package io.github.distlock.internal.jdbc;

import io.github.distlock.internal.Futures;
import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.SetupException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.UncategorizedSQLException;
import org.springframework.jdbc.core.ArgumentPreparedStatementSetter;
import org.springframework.jdbc.core.PreparedStatementCallback;
import org.springframework.jdbc.core.RowMapper;
import org.springframework.jdbc.core.RowMapperResultSetExtractor;
import org.springframework.jdbc.support.SQLExceptionSubclassTranslator;
import org.springframework.util.function.ThrowingSupplier;

/** Statements on one table and one connection, which end by one deadline. Their text may use {table} and {now}. */
public record Sql(Connection connection, Dialect dialect, String table, Scheduler scheduler, long deadline) {
    static final long NO_DEADLINE = Long.MAX_VALUE;

    static Sql on(Connection connection, String table, Scheduler scheduler, long deadline) {
        return new Sql(connection, call(() -> Dialect.of(connection)), table, scheduler, deadline);
    }

    static <T> T call(ThrowingSupplier<T> step) {
        return step.get((message, e) -> e instanceof SQLException refused ? failure(refused) : Futures.rethrow(e));
    }

    /** What the application's own statement would have thrown. */
    static RuntimeException failure(SQLException e) {
        return Objects.requireNonNullElseGet(
                new SQLExceptionSubclassTranslator().translate("distlock", null, e),
                () -> new UncategorizedSQLException("distlock", null, e));
    }

    /** The text once for each item, with commas between. */
    public static String repeat(String text, Collection<?> items) {
        return String.join(", ", Collections.nCopies(items.size(), text));
    }

    public RowInUseException rowInUse(@Nullable SQLException cause) {
        return new RowInUseException(table, cause);
    }

    public int update(String text, @Nullable Object... args) {
        return run(text, args, PreparedStatement::executeUpdate);
    }

    public <T> List<T> query(String text, RowMapper<T> mapper, Object... args) {
        return run(
                text,
                args,
                statement -> new RowMapperResultSetExtractor<>(mapper).extractData(statement.executeQuery()));
    }

    public boolean exists(String condition, Object... args) {
        return !query("select id from {table} where " + condition, (row, number) -> true, args)
                .isEmpty();
    }

    private <T> T run(String text, @Nullable Object[] args, PreparedStatementCallback<T> execution) {
        try (PreparedStatement statement =
                connection.prepareStatement(text.replace("{table}", table).replace("{now}", dialect.now()))) {
            new ArgumentPreparedStatementSetter(args).setValues(statement);
            if (deadline == NO_DEADLINE) {
                return execution.doInPreparedStatement(statement);
            }
            return dialect == Dialect.H2 ? onH2(statement, execution) : cancellable(statement, execution);
        } catch (SQLException e) {
            if (dialect.meansMissingTable(e)) {
                throw new SetupException(
                        "The table " + table + " is missing",
                        "Run " + dialect.script()
                                + " from distlock's jar, or set distlock.jdbc.initialize-schema to always",
                        e);
            }
            throw deadline != NO_DEADLINE && dialect.meansRowInUse(e) ? rowInUse(e) : failure(e);
        }
    }

    private <T> T cancellable(PreparedStatement statement, PreparedStatementCallback<T> execution) throws SQLException {
        Canceller canceller = new Canceller(statement, scheduler);
        try (canceller) {
            canceller.start(deadline);
            return execution.doInPreparedStatement(statement);
        } catch (SQLException e) {
            if (canceller.hasFired()) {
                throw rowInUse(e);
            }
            throw e;
        }
    }

    /** H2's merge waits for another transaction's insert, but fails when that commits. A second try finds the row. */
    private <T> T onH2(PreparedStatement statement, PreparedStatementCallback<T> execution) throws SQLException {
        try {
            return withLockTimeout(statement, execution);
        } catch (SQLException e) {
            if (!dialect.meansDuplicateKey(e)) {
                throw e;
            }
            return withLockTimeout(statement, execution);
        }
    }

    /** H2 cannot cancel a wait for a row. */
    private <T> T withLockTimeout(PreparedStatement statement, PreparedStatementCallback<T> execution)
            throws SQLException {
        try (Statement session = connection.createStatement()) {
            ResultSet current = session.executeQuery("select lock_timeout()");
            current.next();
            int own = current.getInt(1);
            long left = TimeUnit.NANOSECONDS.toMillis(deadline - scheduler.now()) + 1;
            session.execute("set lock_timeout " + Math.max(1, Math.min(left, Integer.MAX_VALUE)));
            try {
                return execution.doInPreparedStatement(statement);
            } finally {
                session.execute("set lock_timeout " + own);
            }
        }
    }
}
