package io.github.distlock.internal.jdbc;

import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.SetupException;
import java.sql.Connection;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import javax.sql.DataSource;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/** The databases in which the application uses distlock's tables. One that it never uses is never touched. */
public final class Tables implements AutoCloseable {
    private static final Log log = LogFactory.getLog(Tables.class);

    private final JdbcSettings settings;
    private final Scheduler scheduler;
    private final Map<Place, CleanUp> inUse = new ConcurrentHashMap<>();
    private volatile boolean closed;

    private record Place(DataSource source, Table table) {}

    public Tables(JdbcSettings settings, Scheduler scheduler) {
        this.settings = settings;
        this.scheduler = scheduler;
    }

    /** Prepares a database ahead of its first call. One that cannot be reached now is prepared by that call. */
    public static void atStartUp(Runnable use) {
        try {
            use.run();
        } catch (SetupException e) {
            throw e;
        } catch (RuntimeException e) {
            log.debug("The database cannot be reached yet", e);
        }
    }

    /** Comes before each use of the table. The first creates it, if the settings say so, and starts its clean-up. */
    void use(DataSource source, Table table, Duration lifetime) {
        Place place = new Place(source, table);
        if (!inUse.containsKey(place) && settings.createsTables().test(Connections.urlOf(source))) {
            new Schema(settings.tablePrefix()).createIfMissing(source);
        }
        inUse.computeIfAbsent(place, this::newCleanUp).expect(lifetime);
        if (closed) {
            close();
        }
    }

    /** @param waitTime in nanoseconds, for all the statements together */
    Sql on(Connection connection, Table table, long waitTime) {
        long deadline =
                scheduler.now() + Math.max(waitTime, settings.shortestWait().toNanos());
        return new Sql(connection, table.name(settings.tablePrefix()), scheduler, deadline);
    }

    /** For statements that wait for no other transaction. */
    Sql withNoDeadline(Connection connection, Table table) {
        return new Sql(connection, table.name(settings.tablePrefix()), scheduler, Sql.NO_DEADLINE);
    }

    JdbcSettings settings() {
        return settings;
    }

    @Override
    public void close() {
        closed = true;
        inUse.values().forEach(CleanUp::stop);
    }

    private CleanUp newCleanUp(Place place) {
        return new CleanUp(
                place.source(),
                connection -> withNoDeadline(connection, place.table()),
                place.table().ageColumn(),
                place.table() == Table.FENCE ? settings.fenceTtl() : Duration.ZERO,
                scheduler);
    }
}
