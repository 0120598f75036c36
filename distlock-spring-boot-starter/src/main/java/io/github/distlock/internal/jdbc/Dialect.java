package io.github.distlock.internal.jdbc;

import io.github.distlock.internal.SetupException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Locale;
import java.util.Set;

/** A kind of database. MariaDB takes MySQL's statements. */
public enum Dialect {
    POSTGRESQL("cast(extract(epoch from statement_timestamp()) * 1000 as bigint)"),
    MYSQL("(timestampdiff(microsecond, '1970-01-01', utc_timestamp(6)) div 1000)"),
    H2("cast(extract(epoch from current_timestamp) * 1000 as bigint)");

    private final String now;

    Dialect(String now) {
        this.now = now;
    }

    static Dialect of(Connection connection) throws SQLException {
        String product = connection.getMetaData().getDatabaseProductName();
        return switch (product) {
            case "PostgreSQL" -> POSTGRESQL;
            case "MySQL", "MariaDB" -> MYSQL;
            case "H2" -> H2;
            default ->
                throw new SetupException(
                        "distlock has no tables for " + product,
                        "Use fenced = true and store = \"jdbc\" only with PostgreSQL, MySQL, MariaDB or H2");
        };
    }

    /** The database's clock, in milliseconds since 1970. */
    String now() {
        return now;
    }

    String script() {
        return "META-INF/distlock/jdbc/schema-" + name().toLowerCase(Locale.ROOT) + ".sql";
    }

    boolean meansMissingTable(SQLException e) {
        return hasState(e, "42P01|42S0[234]");
    }

    boolean meansDuplicateKey(SQLException e) {
        return hasState(e, "23505");
    }

    /** The database's own lock timeout, a deadlock, or a row that has changed since the transaction's snapshot. */
    boolean meansRowInUse(SQLException e) {
        return switch (this) {
            case POSTGRESQL -> hasState(e, "55P03|57014|40P01|40001");
            case MYSQL -> Set.of(1205, 1213, 1020).contains(e.getErrorCode());
            case H2 -> hasState(e, "HYT00|40001|90131|23505");
        };
    }

    private static boolean hasState(SQLException e, String pattern) {
        return String.valueOf(e.getSQLState()).matches(pattern);
    }
}
