package io.github.distlock.internal.lock.fence;

import io.github.distlock.internal.jdbc.Sql;
import io.github.distlock.internal.jdbc.Table;
import java.sql.Connection;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import javax.sql.DataSource;

/** A row for each fenced lock, with the highest token that has used it. */
public final class FenceTable implements AutoCloseable {
    /** From 1,000 on, MariaDB turns a list into a join, which could scan and lock every row. */
    private static final int ROWS_AT_ONCE = 250;

    /** In whole seconds, so that most raises of a busy row leave the index alone. */
    private static final String NOW = "ceil({now} / 1000.0) * 1000";

    private static final String INSERT = "insert into {table} (id, name, token, used_at) values ";

    private static final String ON_CONFLICT = " on conflict (id) do update set token = excluded.token,"
            + " used_at = excluded.used_at where {table}.token <= excluded.token";
    private static final String ON_DUPLICATE = " on duplicate key update"
            + " used_at = if(token <= values(token), values(used_at), used_at), token = greatest(token, values(token))";
    private static final String MERGE =
            "merge into {table} f using (values (cast(? as varchar), cast(? as varchar), cast(? as bigint)))"
                    + " n (id, name, token) on f.id = n.id when matched and f.token <= n.token then update set token = n.token,"
                    + " used_at = " + NOW + " when not matched then insert values (n.id, n.name, n.token, " + NOW + ")";

    private final Table table;
    private final Duration ttl;

    /** A holder's claim to a lock's row. */
    public record Row(String id, String label, long token) {
        public static Row of(String store, String storedName, long token) {
            String name = store + ":" + storedName;
            return new Row(Table.idOf(name), Table.labelOf(name), token);
        }
    }

    public FenceTable(Table.Settings settings) {
        this.ttl = settings.properties().fenceTtl();
        this.table = new Table(new Table.Layout("fence", "used_at", ttl), settings);
    }

    /** Comes before {@link #raise}. */
    void use(DataSource source) {
        table.use(source, ttl);
    }

    void useAtStartUp(DataSource source) {
        table.useAtStartUp(source, ttl);
    }

    @Override
    public void close() {
        table.close();
    }

    /**
     * Raises the rows, which stay locked until the connection commits. A missing one is inserted by the same statement, since a
     * failed insert aborts PostgreSQL's transaction, and an update that finds nothing locks a gap in MySQL's index.
     *
     * @return false if one has a higher token
     * @throws RowInUseException after the wait time, which is in nanoseconds
     */
    public boolean raise(Connection connection, List<Row> rows, long waitTime) {
        Sql sql = table.on(connection, waitTime);
        List<Row> ordered = rows.stream().sorted(Comparator.comparing(Row::id)).toList();
        for (int from = 0; from < ordered.size(); from += ROWS_AT_ONCE) {
            if (!raise(sql, ordered.subList(from, Math.min(from + ROWS_AT_ONCE, ordered.size())))) {
                return false;
            }
        }
        return true;
    }

    private static boolean raise(Sql sql, List<Row> rows) {
        Object[] args = rows.stream()
                .flatMap(row -> Stream.of(row.id(), row.label(), row.token()))
                .toArray();
        String values = Sql.repeat("(?, ?, ?, " + NOW + ")", rows);
        return switch (sql.dialect()) {
            case POSTGRESQL -> sql.update(INSERT + values + ON_CONFLICT, args) == rows.size();
            case MYSQL -> {
                sql.update(INSERT + values + ON_DUPLICATE, args);
                yield haveTheirTokens(sql, rows);
            }
            // One by one. A merge of several that meets a row in use fails on those that it has inserted itself.
            case H2 -> rows.stream().allMatch(row -> sql.update(MERGE, row.id(), row.label(), row.token()) == 1);
        };
    }

    /** MySQL's count of rows does not tell. A read that locks leaves the transaction's snapshot to its own first read. */
    private static boolean haveTheirTokens(Sql sql, List<Row> rows) {
        List<Map.Entry<String, Long>> stored = sql.query(
                "select id, token from {table} force index (primary) where id in (" + Sql.repeat("?", rows)
                        + ") for update",
                (row, number) -> Map.entry(row.getString(1), row.getLong(2)),
                rows.stream().map(Row::id).toArray());
        return rows.stream().allMatch(row -> stored.contains(Map.entry(row.id(), row.token())));
    }
}
