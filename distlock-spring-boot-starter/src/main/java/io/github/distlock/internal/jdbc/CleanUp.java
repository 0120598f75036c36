package io.github.distlock.internal.jdbc;

import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.Timer;
import io.github.distlock.internal.transaction.SeparateTransactions;
import java.sql.Connection;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.core.log.LogAccessor;

/** Deletes one table's old rows in one database, again and again. Each batch is a transaction, and waits for no row. */
final class CleanUp {
    static final Timer CLEAN_UP = new Timer("old rows are deleted");

    private static final LogAccessor log = new LogAccessor(CleanUp.class);
    private static final int BATCH = 200;
    private static final long SHORTEST_PAUSE = TimeUnit.SECONDS.toNanos(1);
    private static final long LONGEST_PAUSE = TimeUnit.MINUTES.toNanos(1);

    private final DataSource source;
    private final Function<Connection, Sql> statements;
    private final Table.Layout layout;
    private final Scheduler scheduler;
    private final AtomicBoolean running = new AtomicBoolean();
    private volatile long pause = Long.MAX_VALUE;
    private volatile boolean stopped;
    private volatile boolean failing;
    private @Nullable Future<?> timer;

    CleanUp(DataSource source, Function<Connection, Sql> statements, Table.Layout layout, Scheduler scheduler) {
        this.source = source;
        this.statements = statements;
        this.layout = layout;
        this.scheduler = scheduler;
    }

    /** Starts it, or makes it run more often if rows live for less than its pause. */
    void expect(Duration lifetime) {
        long wanted = Math.max(SHORTEST_PAUSE, Math.min(lifetime.toNanos(), LONGEST_PAUSE));
        if (wanted < pause) {
            plan(wanted);
        }
    }

    synchronized void stop() {
        stopped = true;
        plan(pause);
    }

    private synchronized void plan(long wanted) {
        pause = Math.min(pause, wanted);
        if (timer != null) {
            timer.cancel(false);
        }
        timer = stopped ? null : scheduler.after(CLEAN_UP, pause, () -> scheduler.offload(this::run));
    }

    private void run() {
        if (running.getAndSet(true)) {
            return;
        }
        try {
            boolean more = true;
            while (more && !stopped) {
                // Repeatable read would also lock the gaps between MySQL's rows, and hold inserts up.
                more = SeparateTransactions.readCommitted(source, this::deleteBatch) == BATCH;
            }
            failing = false;
        } catch (RuntimeException e) {
            if (!failing && !stopped) {
                log.warn("Old rows could not be deleted, and will be tried again: " + e.getMessage());
            }
            failing = true;
        } finally {
            running.set(false);
            plan(pause);
        }
    }

    private int deleteBatch(Connection connection) {
        Sql sql = statements.apply(connection);
        String age = layout.ageColumn();
        List<String> ids = sql.query(
                "select id from {table} where " + age + " <= {now} - ? order by " + age + " limit " + BATCH
                        + " for update skip locked",
                (row, number) -> row.getString(1),
                layout.retention().toMillis());
        // One by one, since MySQL may answer a long list by scanning the table, and so wait for rows that are in use.
        ids.forEach(id -> sql.update("delete from {table} where id = ?", id));
        return ids.size();
    }
}
