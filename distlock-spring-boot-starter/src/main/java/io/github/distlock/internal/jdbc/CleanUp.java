package io.github.distlock.internal.jdbc;

import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.Timer;
import io.github.distlock.internal.database.Database;
import io.github.distlock.internal.database.Link;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.log.LogAccessor;

/**
 * Deletes one table's old rows in one database, again and again. Each batch is a transaction. It has no "skip locked", which MySQL
 * 5.7 and ShardingSphere refuse, so a batch that meets a row in use is halved until that is left out.
 */
public final class CleanUp {
    public static final Timer CLEAN_UP = new Timer("old rows are deleted");

    private static final LogAccessor log = new LogAccessor(CleanUp.class);
    private static final int BATCH = 200;
    private static final long SHORTEST_PAUSE = TimeUnit.SECONDS.toNanos(1);
    private static final long LONGEST_PAUSE = TimeUnit.MINUTES.toNanos(1);

    private final Database database;
    private final Function<Link, Sql> statements;
    private final Table.Layout layout;
    private final Scheduler scheduler;
    private final AtomicBoolean running = new AtomicBoolean();
    private volatile long pause = Long.MAX_VALUE;
    private volatile boolean stopped;
    private volatile boolean failing;
    private @Nullable Future<?> timer;

    CleanUp(Database database, Function<Link, Sql> statements, Table.Layout layout, Scheduler scheduler) {
        this.database = database;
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
            Set<String> inUse = new HashSet<>();
            boolean more = true;
            while (more && !stopped) {
                List<String> ids = new ArrayList<>();
                database.connect(link -> ids.addAll(findOld(statements.apply(link), layout, BATCH + inUse.size())));
                ids.removeAll(inUse);
                int known = inUse.size();
                more = (deleteUnused(ids, inUse) > 0 || inUse.size() > known) && ids.size() >= BATCH;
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

    private int deleteUnused(List<String> ids, Set<String> inUse) {
        AtomicInteger deleted = new AtomicInteger();
        try {
            if (!ids.isEmpty() && !stopped) {
                database.connect(link -> deleted.set(delete(statements.apply(link), layout, ids)));
            }
            return deleted.get();
        } catch (RowInUseException e) {
            if (ids.size() == 1) {
                inUse.addAll(ids);
                return 0;
            }
            int half = ids.size() / 2;
            return deleteUnused(ids.subList(0, half), inUse) + deleteUnused(ids.subList(half, ids.size()), inUse);
        }
    }

    static List<String> findOld(Sql sql, Table.Layout layout, int count) {
        String age = layout.ageColumn();
        return sql.query(
                "select id from {table} where " + age + " <= {now} - ? order by " + age
                        + sql.dialect().firstRows(count),
                row -> row.text(1),
                layout.retention().toMillis());
    }

    /** Only those that are still old. */
    static int delete(Sql sql, Table.Layout layout, List<String> ids) {
        return sql.update(
                sql.dialect().deleteById() + " where id in (" + Sql.repeat("?", ids) + ") and " + layout.ageColumn()
                        + " <= {now} - ?",
                Stream.concat(ids.stream(), Stream.of(layout.retention().toMillis()))
                        .toArray());
    }
}
