package io.github.distlock.internal.lock.fence;

import static java.util.Objects.requireNonNull;

import io.github.distlock.internal.SetupException;
import io.github.distlock.internal.database.Database;
import io.github.distlock.internal.database.Link;
import io.github.distlock.internal.jdbc.Dialect;
import io.github.distlock.internal.jdbc.JdbcProperties;
import io.github.distlock.internal.jdbc.Sql;
import io.github.distlock.internal.jdbc.Table;
import io.github.distlock.internal.lock.store.LockRequest;
import java.sql.Connection;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** A row for each fenced lock, with the highest token that has used it. */
public final class FenceTable implements AutoCloseable {
    /** From 1,000 on, MariaDB turns a list into a join, which could scan and lock every row. */
    private static final int ROWS_AT_ONCE = 250;

    private static final String COLUMNS = "id, name, token, used_at";

    /** In whole seconds, so that most raises of a busy row leave the index alone. */
    private static final String VALUES = "?, ?, ?, {second}";

    private static final String ON_CONFLICT = " on conflict (id) do update set token = excluded.token, used_at = "
            + nextUse("{table}.", "excluded.token", "excluded.used_at") + " where {table}.token <= excluded.token";
    private static final String ON_DUPLICATE = " on duplicate key update used_at = if(token <= values(token), "
            + nextUse("", "values(token)", "values(used_at)") + ", used_at), token = greatest(token, values(token))";
    private static final String UPDATE =
            "update {table} set used_at = " + nextUse("", "?", "{second}") + ", token = ? where id = ? and token <= ?";

    private final Table table;
    private final JdbcProperties properties;

    /** A holder's claim to a lock's row. */
    public record Row(String id, String label, long token) {
        public static Row of(String store, String storedName, long token) {
            String name = store + ":" + storedName;
            return new Row(Table.idOf(name), Table.labelOf(name), token);
        }
    }

    private record Version(long token, long usedAt) {}

    /** How a raise has ended. */
    public enum Result {
        RAISED,
        /** A row has a higher token. */
        OVERTAKEN,
        /** Another holder has committed since the reader's snapshot. */
        STALE
    }

    public FenceTable(Table.Settings settings) {
        this.properties = settings.properties();
        this.table = new Table(new Table.Layout("fence", "used_at", properties.fenceTtl()), settings);
    }

    Table table() {
        return table;
    }

    Duration ttl() {
        return properties.fenceTtl();
    }

    void checkLease(LockRequest request) {
        properties.checkLease("the lease of the lock", Duration.ofNanos(request.firstLease()));
    }

    void useAtStartUp(Database database) {
        table.useAtStartUp(database, ttl(), (sql, id) -> {
            List<Row> rows = List.of(new Row(id, "start-up", 1));
            sql.insertMissing(COLUMNS, VALUES, valuesOf(rows));
            versions(sql, rows, true);
            raise(sql, rows);
        });
    }

    @Override
    public void close() {
        table.close();
    }

    /**
     * Raises the rows, which stay locked until the link's transaction ends.
     *
     * @throws RowInUseException after the wait time, which is in nanoseconds
     */
    public Result raise(Link link, List<Row> rows, long waitTime) {
        Sql sql = table.on(link, waitTime);
        return inParts(rows).stream().allMatch(part -> raise(sql, part)) ? Result.RAISED : Result.OVERTAKEN;
    }

    /**
     * As {@link #raise}, for a transaction that may have a snapshot already. A read that locks gives the newest row, and a plain
     * one the snapshot's. All rows are locked before the first plain read, which would take the snapshot if there is none yet.
     *
     * @param reader that transaction's link. It is the one that writes, unless the transaction is read-only
     */
    @SuppressWarnings("ReferenceEquality")
    Result raiseUnlessStale(Link link, Link reader, List<Row> rows, long waitTime) {
        Sql sql = table.on(link, waitTime);
        List<List<Row>> parts = inParts(rows);
        // Missing rows come first, since a read that finds nothing locks a gap in MySQL's index, and nothing in
        // PostgreSQL's.
        if (parts.stream()
                        .mapToInt(part -> sql.insertMissing(COLUMNS, VALUES, valuesOf(part)))
                        .sum()
                == rows.size()) {
            return Result.RAISED;
        }
        if (sql.dialect() == Dialect.H2 && reader.isolation() == Connection.TRANSACTION_REPEATABLE_READ) {
            throw new SetupException(
                    "H2's repeatable read has a snapshot for each table, so distlock cannot tell whether an open transaction is stale",
                    "Take the lock outside it, or use read committed or serializable");
        }
        Map<String, Version> newest = new HashMap<>();
        Map<String, Version> seen = new HashMap<>();
        parts.forEach(part -> newest.putAll(versions(sql, part, true)));
        parts.forEach(part -> seen.putAll(versions(table.on(reader, waitTime), part, false)));
        for (Row row : rows) {
            Version version = newest.get(row.id());
            if (version != null && version.token() > row.token()) {
                return Result.OVERTAKEN;
            }
            // A reader on another connection does not see what has just been inserted for it.
            boolean inserted =
                    reader != link && !seen.containsKey(row.id()) && version != null && version.token() == row.token();
            if (!inserted && (version == null || !version.equals(seen.get(row.id())))) {
                return Result.STALE;
            }
        }
        parts.forEach(part -> write(sql, part));
        return Result.RAISED;
    }

    /** Each raise changes the row, so that a snapshot between two transactions of one holder shows as old. */
    private static String nextUse(String old, String token, String time) {
        return "case when %1$stoken = %2$s and %1$sused_at >= %3$s then %1$sused_at + 1 else %3$s end"
                .formatted(old, token, time);
    }

    private static List<List<Row>> inParts(List<Row> rows) {
        List<Row> ordered = rows.stream().sorted(Comparator.comparing(Row::id)).toList();
        return IntStream.iterate(0, from -> from < ordered.size(), from -> from + ROWS_AT_ONCE)
                .mapToObj(from -> ordered.subList(from, Math.min(from + ROWS_AT_ONCE, ordered.size())))
                .toList();
    }

    /** MySQL's count of rows does not tell. A read that locks leaves the transaction's snapshot to its own first read. */
    private static boolean raise(Sql sql, List<Row> rows) {
        int written = write(sql, rows);
        if (sql.dialect() != Dialect.MYSQL) {
            return written == rows.size();
        }
        Map<String, Version> stored = versions(sql, rows, true);
        return rows.stream()
                .allMatch(row -> requireNonNull(stored.get(row.id())).token() == row.token());
    }

    /** One statement where there is one, since an update that finds nothing locks a gap in MySQL's index. */
    private static int write(Sql sql, List<Row> rows) {
        return switch (sql.dialect()) {
            case POSTGRESQL -> sql.upsert(COLUMNS, VALUES, valuesOf(rows), ON_CONFLICT);
            case MYSQL -> sql.upsert(COLUMNS, VALUES, valuesOf(rows), ON_DUPLICATE);
            case H2, STANDARD ->
                (int) rows.stream()
                        .filter(row -> update(sql, row)
                                || sql.insertMissing(COLUMNS, VALUES, valuesOf(List.of(row))) == 1
                                || update(sql, row))
                        .count();
        };
    }

    private static boolean update(Sql sql, Row row) {
        return sql.update(UPDATE, row.token(), row.token(), row.id(), row.token()) == 1;
    }

    private static Map<String, Version> versions(Sql sql, List<Row> rows, boolean locks) {
        String which = " where id in (" + Sql.repeat("?", rows) + ")";
        Object[] ids = rows.stream().map(Row::id).toArray();
        // Not every database has "for update".
        boolean standard = sql.dialect() == Dialect.STANDARD;
        if (locks && standard) {
            sql.update("update {table} set token = token" + which, ids);
        }
        return sql
                .query(
                        "select id, token, used_at from {table}" + sql.dialect().byId() + which
                                + (locks && !standard ? " for update" : ""),
                        row -> Map.entry(row.text(1), new Version(row.number(2), row.number(3))),
                        ids)
                .stream()
                .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
    }

    private static List<List<Object>> valuesOf(List<Row> rows) {
        return rows.stream()
                .map(row -> List.<Object>of(row.id(), row.label(), row.token()))
                .toList();
    }
}
