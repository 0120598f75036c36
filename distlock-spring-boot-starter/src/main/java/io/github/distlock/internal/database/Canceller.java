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
 * request, so a statement that goes on for another second loses its connection.
 */
public final class Canceller implements AutoCloseable {
    public static final Timer ROW_WAIT = new Timer("a statement has waited long enough for a row");
    private static final LogAccessor log = new LogAccessor(Canceller.class);
    private static final long AGAIN = TimeUnit.MILLISECONDS.toNanos(250);
    private static final int TRIES = 4;

    private final Statement statement;
    private final Connection connection;
    private final Scheduler scheduler;
    private @Nullable Future<?> timer;
    private int tries;

    Canceller(Statement statement, Connection connection, Scheduler scheduler) {
        this.statement = statement;
        this.connection = connection;
        this.scheduler = scheduler;
    }

    synchronized Canceller start(long deadline) {
        timer = scheduler.at(ROW_WAIT, deadline, () -> scheduler.offload(this::cancel));
        return this;
    }

    synchronized boolean hasFired() {
        return tries > 0;
    }

    /** It waits for a cancellation that is under way, which could otherwise hit the connection's next statement. */
    @Override
    public synchronized void close() {
        if (timer != null) {
            timer.cancel(false);
            timer = null;
        }
    }

    private synchronized void cancel() {
        if (timer == null) {
            return;
        }
        try {
            if (tries++ < TRIES) {
                statement.cancel();
            } else {
                connection.abort(Runnable::run);
            }
        } catch (SQLException e) {
            log.debug(e, "A statement could not be cancelled");
        }
        // One that had not reached the server yet has missed it.
        start(scheduler.now() + AGAIN);
    }
}
