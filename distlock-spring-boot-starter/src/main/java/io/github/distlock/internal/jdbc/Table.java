package io.github.distlock.internal.jdbc;

import io.github.distlock.internal.Digests;
import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.SetupException;
import java.sql.Connection;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import javax.sql.DataSource;
import org.springframework.core.log.LogAccessor;

/** One of distlock's tables, in each database where the application uses it. A database where it never does is never touched. */
public final class Table implements AutoCloseable {
    private static final LogAccessor log = new LogAccessor(Table.class);

    private final String name;
    private final Layout layout;
    private final Settings settings;
    private final Map<DataSource, CleanUp> inUse = new ConcurrentHashMap<>();
    private volatile boolean closed;

    /**
     * What a feature says of its table, which the schema scripts define. Its primary key is {@code id}.
     *
     * @param name without the prefix
     * @param ageColumn the indexed time by which the clean-up goes
     * @param retention how long a row stays after that time
     */
    public record Layout(String name, String ageColumn, Duration retention) {}

    /** What all tables share. A statement may always wait {@code shortestWait} for a row. */
    public record Settings(JdbcProperties properties, Duration shortestWait, Scheduler scheduler) {}

    public Table(Layout layout, Settings settings) {
        this.name = settings.properties().tablePrefix() + layout.name();
        this.layout = layout;
        this.settings = settings;
    }

    /** A row's primary key. A digest is short, and no collation takes two of them for the same. */
    public static String idOf(String name) {
        return Digests.of(List.of(name));
    }

    /** What a row shows to people, in characters that every database can hold. */
    public static String labelOf(String name) {
        String label = name.replaceAll("[^ -~]", "?");
        return label.substring(0, Math.min(label.length(), 255));
    }

    /** As {@link #use}, ahead of the first call. A database that cannot be reached now is prepared by that call. */
    public void useAtStartUp(DataSource source, Duration lifetime) {
        try {
            use(source, lifetime);
        } catch (SetupException e) {
            throw e;
        } catch (RuntimeException e) {
            log.debug(e, "The database cannot be reached yet");
        }
    }

    /**
     * Comes before each use, and if possible before the caller has a connection. The first creates the table, if the settings say
     * so, and starts its clean-up.
     *
     * @param lifetime how long the caller's rows live
     */
    public void use(DataSource source, Duration lifetime) {
        JdbcProperties properties = settings.properties();
        if (!inUse.containsKey(source) && properties.createsTablesAt(JdbcConnections.urlOf(source))) {
            new Schema(properties.tablePrefix(), name).createIfMissing(source);
        }
        inUse.computeIfAbsent(source, absent -> new CleanUp(source, this::withNoDeadline, layout, settings.scheduler()))
                .expect(lifetime);
        if (closed) {
            close();
        }
    }

    /** For statements that may together wait so many nanoseconds for rows. */
    public Sql on(Connection connection, long waitTime) {
        Scheduler scheduler = settings.scheduler();
        long wait = Math.max(waitTime, settings.shortestWait().toNanos());
        return Sql.on(connection, name, scheduler, scheduler.now() + wait);
    }

    /** For statements that wait for no other transaction. */
    public Sql withNoDeadline(Connection connection) {
        return Sql.on(connection, name, settings.scheduler(), Sql.NO_DEADLINE);
    }

    @Override
    public void close() {
        closed = true;
        inUse.values().forEach(CleanUp::stop);
    }
}
