package io.github.distlock.internal.jdbc;

import io.github.distlock.internal.database.Link;
import java.sql.SQLException;
import java.sql.SQLTimeoutException;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A kind of database. MariaDB takes MySQL's statements, and H2 takes the standard ones. */
public enum Dialect {
    POSTGRESQL,
    MYSQL,
    H2,
    STANDARD;

    /** The errors of MySQL and MariaDB for a table that is newer than the transaction's snapshot. */
    private static final Set<Integer> NEW_TABLE = Set.of(1412, 159);

    public static Dialect of(Link link) {
        String product = link.product();
        if (product.equals("PostgreSQL")) {
            return POSTGRESQL;
        }
        return product.contains("MySQL") || product.contains("MariaDB") ? MYSQL : product.equals("H2") ? H2 : STANDARD;
    }

    /** The database's clock, in milliseconds since 1970. Standard SQL has none, so the instance's is a parameter. */
    @Nullable
    String now() {
        return switch (this) {
            case POSTGRESQL -> "cast(extract(epoch from statement_timestamp()) * 1000 as bigint)";
            case MYSQL -> "(timestampdiff(microsecond, '1970-01-01', utc_timestamp(6)) div 1000)";
            case H2, STANDARD -> null;
        };
    }

    public String firstRows(int count) {
        return this == STANDARD ? " offset 0 rows fetch next " + count + " rows only" : " limit " + count;
    }

    /** After a table's name, where a list of ids follows. MySQL might scan a small table, and so lock every row. */
    public String byId() {
        return this == MYSQL ? " force index (primary)" : "";
    }

    /** The start of a statement that deletes rows by their ids. It must test another column too, or MySQL 5.7 scans a small table all the same. */
    public String deleteById() {
        return this == MYSQL ? "delete t from {table} t" + byId() : "delete from {table}";
    }

    /** Ends a query for a row that an insert has just met. Only MySQL lets that happen while the snapshot lacks the row. */
    public String latest() {
        return this == MYSQL ? " lock in share mode" : "";
    }

    String script() {
        return "META-INF/distlock/jdbc/schema-" + name().toLowerCase(Locale.ROOT) + ".sql";
    }

    boolean meansMissingTable(SQLException e) {
        return hasState(e, this == STANDARD ? "42..." : "42P01|42S0[234]");
    }

    boolean meansReadOnly(SQLException e) {
        return hasState(e, "25006") || (this == MYSQL && e.getErrorCode() == 1290);
    }

    boolean meansDuplicateKey(SQLException e) {
        return hasState(e, "23...");
    }

    /** A row or its table has changed since the transaction's snapshot. */
    boolean meansChanged(SQLException e) {
        return this == MYSQL ? e.getErrorCode() == 1020 || meansNewTable(e) : hasState(e, "40001");
    }

    public boolean meansNewTable(SQLException e) {
        return this == MYSQL && NEW_TABLE.contains(e.getErrorCode());
    }

    /** A lock timeout, a deadlock, or a change since the transaction's snapshot. */
    boolean meansRowInUse(SQLException e) {
        return e instanceof SQLTimeoutException
                || meansChanged(e)
                || switch (this) {
                    case POSTGRESQL -> hasState(e, "55P03|57014|40P01");
                    case MYSQL -> Set.of(1205, 1213).contains(e.getErrorCode());
                    case H2 -> hasState(e, "HYT00|90131");
                    case STANDARD -> hasState(e, "40...");
                };
    }

    private static boolean hasState(SQLException e, String pattern) {
        return String.valueOf(e.getSQLState()).matches(pattern);
    }
}
