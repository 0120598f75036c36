package io.github.distlock.internal.jdbc;

import io.github.distlock.internal.Durations;
import io.github.distlock.internal.SetupException;
import io.github.distlock.internal.database.Link;
import java.time.Duration;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The tables of fenced locks, of idempotent calls and of the stock ledger.
 *
 * @param enabled Whether distlock uses the application's database. If not, it has no table and sends no query.
 * @param initializeSchema In which databases missing tables are created when they are first needed.
 * @param tablePrefix What comes before each table's name. It may start with a schema and a dot.
 * @param fenceTtl How long a lock's row is kept after its last use.
 */
@ConfigurationProperties("distlock.jdbc")
public record JdbcProperties(
        @DefaultValue("true") boolean enabled,
        @DefaultValue("always") InitializeSchema initializeSchema,
        @DefaultValue("distlock_") String tablePrefix,
        @DefaultValue("7d") Duration fenceTtl) {
    /** In which databases missing tables are created. */
    public enum InitializeSchema {
        /** In H2's in-memory ones. */
        EMBEDDED,
        /** In all. */
        ALWAYS,
        /** In none. */
        NEVER
    }

    public JdbcProperties {
        tablePrefix = tablePrefix.strip();
        Durations.positive("distlock.jdbc.fence-ttl", fenceTtl);
        // It becomes part of each statement, and PostgreSQL cuts a name off after 63 characters.
        if (!tablePrefix.matches("([A-Za-z_]\\w{0,62}\\.)?([A-Za-z_]\\w{0,39})?")) {
            throw new SetupException(
                    "distlock.jdbc.table-prefix is '" + tablePrefix + "'",
                    "Use up to 40 letters, digits and underscores, with no digit first, and if you like a schema and a dot before them");
        }
    }

    /** A lock's row must outlast its holder, or an overtaken one would find nothing to stop it. */
    public void checkLease(String name, Duration lease) {
        if (enabled && fenceTtl.compareTo(lease) < 0) {
            throw new SetupException(
                    "distlock.jdbc.fence-ttl is shorter than " + name, "Make it at least " + lease.toMillis() + "ms");
        }
    }

    boolean createsTablesOn(Link link) {
        return initializeSchema == InitializeSchema.ALWAYS
                || (initializeSchema == InitializeSchema.EMBEDDED && link.isInMemory());
    }
}
