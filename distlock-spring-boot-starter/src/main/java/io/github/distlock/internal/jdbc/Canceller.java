package io.github.distlock.internal.jdbc;

import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.Timer;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.springframework.core.log.LogAccessor;

/** Cancels a statement that is still running at its deadline. JDBC's own timeout counts only whole seconds. */
final class Canceller implements AutoCloseable {
    static final Timer ROW_WAIT = new Timer("a statement has waited long enough for a row");

    private static final LogAccessor log = new LogAccessor(Canceller.class);
    private static final long AGAIN = TimeUnit.MILLISECONDS.toNanos(250);

    private final Statement statement;
    private final Scheduler scheduler;
    private @Nullable Future<?> timer;
    private boolean fired;

    Canceller(Statement statement, Scheduler scheduler) {
        this.statement = statement;
        this.scheduler = scheduler;
    }

    synchronized void start(long deadline) {
        timer = scheduler.at(ROW_WAIT, deadline, () -> scheduler.offload(this::cancel));
    }

    synchronized boolean hasFired() {
        return fired;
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
        fired = true;
        try {
            statement.cancel();
        } catch (SQLException e) {
            log.debug(e, "A statement could not be cancelled");
        }
        // One that had not reached the server yet has missed it.
        start(scheduler.now() + AGAIN);
    }
}
