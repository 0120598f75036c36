package io.github.distlock.internal.database;

import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.Timer;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.springframework.core.log.LogAccessor;

/**
 * Cancels a statement that is still running at its deadline. JDBC's own timeout counts only whole seconds. A proxy may drop the
 * request, so the driver is also told to give up a second later.
 */
public final class Canceller implements AutoCloseable {
    public static final Timer ROW_WAIT = new Timer("a statement has waited long enough for a row");
    private static final LogAccessor log = new LogAccessor(Canceller.class);
    private static final long AGAIN = TimeUnit.MILLISECONDS.toNanos(250);
    private static final long GRACE_MILLIS = 1000;

    private final Statement statement;
    private final Connection connection;
    private final Scheduler scheduler;
    private @Nullable Future<?> timer;
    private @Nullable Integer ownNetworkTimeout;
    private boolean fired;

    Canceller(Statement statement, Connection connection, Scheduler scheduler) {
        this.statement = statement;
        this.connection = connection;
        this.scheduler = scheduler;
    }

    /** @param overNetwork false if the driver may have no network timeout, and a pool take the error for a broken connection */
    synchronized Canceller start(long deadline, boolean overNetwork) throws SQLException {
        long left = Math.max(0, TimeUnit.NANOSECONDS.toMillis(deadline - scheduler.now()));
        int millis = (int) Math.min(left + GRACE_MILLIS, Integer.MAX_VALUE);
        if (overNetwork) {
            int own = connection.getNetworkTimeout();
            if (own == 0 || own > millis) {
                connection.setNetworkTimeout(Runnable::run, millis);
                ownNetworkTimeout = own;
            }
        } else {
            statement.setQueryTimeout(Math.min(millis / 1000, Short.MAX_VALUE));
        }
        plan(deadline);
        return this;
    }

    synchronized boolean hasFired() {
        return fired;
    }

    /** It waits for a cancellation that is under way, which could otherwise hit the connection's next statement. */
    @Override
    public synchronized void close() throws SQLException {
        if (timer != null) {
            timer.cancel(false);
            timer = null;
        }
        if (ownNetworkTimeout != null) {
            connection.setNetworkTimeout(Runnable::run, ownNetworkTimeout);
        }
    }

    private void plan(long instant) {
        timer = scheduler.at(ROW_WAIT, instant, () -> scheduler.offload(this::cancel));
    }

    private synchronized void cancel() {
        if (timer == null) {
            return;
        }
        fired = true;
        try {
            statement.cancel();
        } catch (SQLException e) {
            log.debug(e, "A statement could not be cancelled");
        }
        // One that had not reached the server yet has missed it.
        plan(scheduler.now() + AGAIN);
    }
}
