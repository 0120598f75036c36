package io.github.distlock.internal.database;

import io.github.distlock.internal.Scheduler;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLTimeoutException;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A connection that is inside a transaction, through JDBC or R2DBC. Each method blocks. A statement's error is an {@link
 * SQLException} with either.
 */
public interface Link {
    /** One row of a result. The first column is 1. */
    interface Row {
        String text(int column) throws SQLException;

        long number(int column) throws SQLException;

        byte @Nullable [] bytes(int column) throws SQLException;
    }

    /** Makes a value of a row. */
    interface Reader<T> {
        T read(Row row) throws SQLException;
    }

    /** The kind of database, as its driver names it. */
    String product();

    /** Equal for links that see the same tables. It may cost a query. */
    Object place();

    boolean isInMemory();

    /** Whether the database exists for this connection alone. */
    default boolean isPrivate() {
        return false;
    }

    /** One of the levels of {@link Connection}. */
    int isolation();

    /** What this link must call a table. */
    default String qualify(String table) {
        return table;
    }

    /** A null argument stands for bytes. */
    int update(String text, List<@Nullable Object> args) throws SQLException;

    <T> List<T> query(String text, List<@Nullable Object> args, Reader<T> reader) throws SQLException;

    /**
     * The same link, whose statements end in an {@link SQLTimeoutException} at the deadline. Empty if it cannot cancel them.
     *
     * @param overNetwork whether the driver surely has a network timeout
     */
    default Optional<Link> cancellingAt(long deadline, boolean overNetwork, Scheduler scheduler) {
        return Optional.empty();
    }

    /**
     * Runs the work, and leaves the transaction as it was if that fails.
     *
     * @param ifNotUndone runs if that could not be done, as when MySQL has rolled everything back after a deadlock
     */
    void undoable(Runnable work, Runnable ifNotUndone);

    /** Ends the transaction and begins the next. Only for a link from {@link Database#connect}. */
    void restart(boolean commit);

    /** Runs work whose reads must not lock, as serializable ones do, nor see uncommitted rows. Only for a new link from {@link Database#connect}. */
    default void withoutReadLocks(Runnable work) {
        work.run();
    }

    /** Commits each statement by itself. Only for a link from {@link Database#connect}. */
    default void commitEach(List<String> statements) throws SQLException {
        for (String statement : statements) {
            try {
                update(statement, List.of());
            } finally {
                restart(true);
            }
        }
    }

    /** What the application's own statement would have thrown. */
    RuntimeException failure(SQLException e);
}
