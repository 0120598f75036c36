package io.github.distlock.internal.jdbc;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.database.Link;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;

/**
 * Ends a statement's wait for a row at a deadline. The database counts the time where that is cheap, since a proxy may drop a
 * request to cancel. The session's own limit is always put back for the application's statements.
 */
record RowWait(Link link, Dialect dialect, Scheduler scheduler, long deadline) {
    private static final String KEEP = "set_config('distlock.lock_timeout', current_setting('lock_timeout'), true)";
    private static final long STEP_MILLIS = 50;

    /** For PostgreSQL, an expression that puts the session's limit back. */
    static final String RESTORE = "set_config('lock_timeout', current_setting('distlock.lock_timeout'), true)";

    interface Statement<T> {
        T run(Link link) throws SQLException;
    }

    /**
     * For PostgreSQL, a zero that sets the limit as it is evaluated. ShardingSphere would miss a parameter in there, so the limit is
     * a literal, and is rounded up so that the driver sees the same statement again.
     */
    String setWithin(boolean first) {
        long millis = (millisLeft() + STEP_MILLIS - 1) / STEP_MILLIS * STEP_MILLIS;
        return "0 * length(" + (first ? KEEP + " || " : "") + "set_config('lock_timeout', '" + millis + "', true))";
    }

    private long millisLeft() {
        return Math.max(
                1, Math.min(NANOSECONDS.toMillis(deadline - scheduler.now()) + 1, Integer.MAX_VALUE - STEP_MILLIS));
    }

    /** @param locks false for a plain read, which waits only in a database that locks what it reads */
    <T> T run(boolean locks, Statement<T> statement) throws SQLException {
        Optional<Link> cancelling = dialect == Dialect.MYSQL || dialect == Dialect.STANDARD
                ? link.cancellingAt(deadline, dialect == Dialect.MYSQL, scheduler)
                : Optional.empty();
        if (cancelling.isPresent() || !locks) {
            return statement.run(cancelling.orElse(link));
        }
        return switch (dialect) {
            case POSTGRESQL -> {
                link.query("select " + setWithin(true), List.of(), row -> true);
                T result = statement.run(link);
                // After an error, the rollback does this.
                restore();
                yield result;
            }
            case MYSQL ->
                withSetting(
                        "innodb_lock_wait_timeout",
                        "@@innodb_lock_wait_timeout",
                        (millisLeft() + 999) / 1000,
                        statement);
            case H2 -> withSetting("lock_timeout", "lock_timeout()", millisLeft(), statement);
            case STANDARD -> statement.run(link);
        };
    }

    void restore() throws SQLException {
        link.query("select " + RESTORE, List.of(), row -> true);
    }

    private <T> T withSetting(String name, String current, long value, Statement<T> statement) throws SQLException {
        long own =
                link.query("select " + current, List.of(), row -> row.number(1)).get(0);
        link.update("set " + name + " = " + value, List.of());
        try {
            return statement.run(link);
        } finally {
            link.update("set " + name + " = " + own, List.of());
        }
    }
}
