package io.github.distlock.internal.idempotency;

import io.github.distlock.internal.jdbc.Dialect;
import io.github.distlock.internal.jdbc.Sql;
import io.github.distlock.internal.jdbc.Table;
import java.sql.Connection;
import java.sql.Types;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.core.RowMapper;
import org.springframework.jdbc.core.SqlParameterValue;

/** A row for each idempotent call that has committed. Its primary key lets no second transaction commit the same call. */
public final class RecordTable implements AutoCloseable {
    /** A row that has expired or been deleted meanwhile takes a second try, and more only if others race for it. */
    private static final int TRIES = 5;

    private final Table table;

    /** One attempt at a call. */
    record Claim(Request request, long token) {
        String id() {
            return Table.idOf(request.record());
        }

        long ttl() {
            return request.options().getTtl().toMillis();
        }
    }

    /** A row that is there. It has no result if its call threw, or the result could not be stored. */
    @SuppressWarnings("ArrayRecordComponent")
    record Row(String fingerprint, byte @Nullable [] json, byte @Nullable [] fields, long millisLeft) {}

    public RecordTable(Table.Settings settings) {
        this.table = new Table(new Table.Layout("idempotency", "expires_at", Duration.ZERO), settings);
    }

    /** It must be in use before any other method is called. */
    Table table() {
        return table;
    }

    @Override
    public void close() {
        table.close();
    }

    /**
     * Inserts a row with no result, or gives the one that is there. It waits for a transaction that has inserted one to end.
     *
     * @throws RowInUseException after the wait time
     */
    Optional<Row> claim(Connection connection, Claim claim) {
        Sql sql = table.on(connection, claim.request().options().getWaitTime().toNanos());
        String id = claim.id();
        for (int tries = 0; tries < TRIES; tries++) {
            if (insert(sql, id, claim)) {
                return Optional.empty();
            }
            Optional<Row> earlier = find(sql, id);
            if (earlier.isPresent() && earlier.get().millisLeft() > 0) {
                return earlier;
            }
            // Only if it is there, or MySQL would lock the gap where it was.
            earlier.ifPresent(expired -> sql.update("delete from {table} where id = ? and expires_at <= {now}", id));
        }
        throw sql.rowInUse(null);
    }

    /** False if the claim has gone, because the transaction was rolled back behind Spring's back. The body has run by now, so there is no deadline. */
    boolean complete(Connection connection, Claim claim, byte @Nullable [] json, byte @Nullable [] fields) {
        String text = "update {table} set result = ?, fields = ?, expires_at = {now} + ? where id = ? and token = ?";
        Object result = new SqlParameterValue(Types.VARBINARY, json);
        Object tree = new SqlParameterValue(Types.VARBINARY, fields);
        int changed =
                table.withNoDeadline(connection).update(text, result, tree, claim.ttl(), claim.id(), claim.token());
        // MySQL's driver can be set to count only the rows whose values have changed.
        return changed == 1 || isClaimed(connection, claim);
    }

    /** Whether the transaction still has its claim. */
    boolean isClaimed(Connection connection, Claim claim) {
        return table.withNoDeadline(connection).exists("id = ? and token = ?", claim.id(), claim.token());
    }

    /** Tells whether there was a row that had not expired. */
    boolean delete(Connection connection, String name) {
        return table.on(connection, 0)
                        .update("delete from {table} where id = ? and expires_at > {now}", Table.idOf(name))
                == 1;
    }

    /** Takes back a claim of this transaction. */
    void withdraw(Connection connection, Claim claim) {
        table.withNoDeadline(connection)
                .update("delete from {table} where id = ? and token = ?", claim.id(), claim.token());
    }

    /** Whether a call has committed a row that has not expired. It waits for nothing. */
    boolean has(Connection connection, String name) {
        return table.on(connection, 0).exists("id = ? and expires_at > {now}", Table.idOf(name));
    }

    /** A duplicate must not fail, since that would abort PostgreSQL's transaction. */
    private static boolean insert(Sql sql, String id, Claim claim) {
        String columns = " (id, name, token, fingerprint, expires_at) ";
        String values = "values (?, ?, ?, ?, {now} + ?)";
        String text = switch (sql.dialect()) {
            case POSTGRESQL -> "insert into {table}" + columns + values + " on conflict do nothing";
            case MYSQL -> "insert ignore into {table}" + columns + values;
            case H2 ->
                "merge into {table} r using (values (cast(? as varchar))) n (id) on r.id = n.id"
                        + " when not matched then insert" + columns
                        + "values (n.id, ?, ?, ?, {now} + cast(? as bigint))";
        };
        String label = Table.labelOf(claim.request().record());
        String fingerprint = claim.request().fingerprint().digest();
        return sql.update(text, id, label, claim.token(), fingerprint, claim.ttl()) == 1;
    }

    /** Only a read that locks sees past MySQL's snapshot. */
    private static Optional<Row> find(Sql sql, String id) {
        String text = "select fingerprint, result, fields, expires_at - {now} from {table} where id = ?"
                + (sql.dialect() == Dialect.MYSQL ? " lock in share mode" : "");
        RowMapper<Row> mapper =
                (row, number) -> new Row(row.getString(1), row.getBytes(2), row.getBytes(3), row.getLong(4));
        return sql.query(text, mapper, id).stream().findAny();
    }
}
