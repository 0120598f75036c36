package io.github.distlock.internal.idempotency;

import io.github.distlock.internal.database.Database;
import io.github.distlock.internal.database.Link;
import io.github.distlock.internal.jdbc.Dialect;
import io.github.distlock.internal.jdbc.Sql;
import io.github.distlock.internal.jdbc.Table;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A row for each idempotent call that has committed. Its primary key lets no second transaction commit the same call. */
public final class RecordTable implements AutoCloseable {
    /** A row that has expired or been deleted meanwhile takes a second try, and more only if others race for it. */
    private static final int TRIES = 5;

    private static final String COMPLETE =
            "update {table} set result = ?, fields = ?, expires_at = {now} + ? where id = ? and token = ?";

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

    void useAtStartUp(Database database, Duration ttl) {
        table.useAtStartUp(database, ttl, (sql, id) -> {
            insert(sql, id, "start-up", 0, id, 0);
            sql.update(COMPLETE, null, null, 0, id, 0);
            find(sql, id);
        });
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
    Optional<Row> claim(Link link, Claim claim) {
        Sql sql = table.on(link, claim.request().options().getWaitTime().toNanos());
        String id = claim.id();
        for (int tries = 0; tries < TRIES; tries++) {
            if (insert(
                    sql,
                    id,
                    claim.request().record(),
                    claim.token(),
                    claim.request().fingerprint().digest(),
                    claim.ttl())) {
                return Optional.empty();
            }
            Optional<Row> earlier = find(sql, id);
            if (earlier.isPresent() && earlier.get().millisLeft() > 0) {
                return earlier;
            }
            // Only if it is there, or MySQL would lock the gap where it was.
            earlier.ifPresent(expired -> sql.update("delete from {table} where id = ? and expires_at <= {now}", id));
        }
        throw sql.rowInUse();
    }

    /** False if the claim has gone, because the transaction was rolled back behind Spring's back. The body has run by now, so there is no deadline. */
    boolean complete(Link link, Claim claim, byte @Nullable [] json, byte @Nullable [] fields) {
        int changed = table.withNoDeadline(link).update(COMPLETE, json, fields, claim.ttl(), claim.id(), claim.token());
        // MySQL's driver can be set to count only the rows whose values have changed.
        return changed == 1 || isClaimed(link, claim);
    }

    /** Whether the transaction still has its claim. */
    boolean isClaimed(Link link, Claim claim) {
        return table.withNoDeadline(link).exists("id = ? and token = ?", claim.id(), claim.token());
    }

    /** Tells whether there was a row that had not expired. */
    boolean delete(Link link, String name) {
        return table.on(link, 0).update("delete from {table} where id = ? and expires_at > {now}", Table.idOf(name))
                == 1;
    }

    /** Takes back a claim of this transaction. */
    void withdraw(Link link, Claim claim) {
        table.withNoDeadline(link).update("delete from {table} where id = ? and token = ?", claim.id(), claim.token());
    }

    /** Whether a call has committed a row that has not expired. It waits for nothing. */
    boolean has(Link link, String name) {
        return table.on(link, 0).exists("id = ? and expires_at > {now}", Table.idOf(name));
    }

    private static boolean insert(Sql sql, String id, String name, long token, String fingerprint, long ttl) {
        List<Object> row = List.of(id, Table.labelOf(name), token, fingerprint, ttl);
        return sql.insertMissing("id, name, token, fingerprint, expires_at", "?, ?, ?, ?, {now} + ?", List.of(row))
                == 1;
    }

    /** Only a read that locks sees past MySQL's snapshot. */
    private static Optional<Row> find(Sql sql, String id) {
        String text = "select fingerprint, result, fields, expires_at - {now} from {table} where id = ?"
                + (sql.dialect() == Dialect.MYSQL ? " lock in share mode" : "");
        return sql.query(text, row -> new Row(row.text(1), row.bytes(2), row.bytes(3), row.number(4)), id).stream()
                .findAny();
    }
}
