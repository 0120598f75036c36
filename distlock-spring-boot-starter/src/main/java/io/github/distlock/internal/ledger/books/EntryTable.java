package io.github.distlock.internal.ledger.books;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.distlock.internal.database.Link;
import io.github.distlock.internal.jdbc.Sql;
import io.github.distlock.internal.jdbc.Table;
import io.github.distlock.internal.ledger.model.Entry;
import io.github.distlock.internal.ledger.model.Generation;
import io.github.distlock.internal.ledger.model.Run;
import io.github.distlock.stock.StockMovement;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** The entries. A row's id is its generation's, then 16 digits for its order id, then the entry's key. */
public record EntryTable(Sql sql) {
    private static final String READ =
            "select id, kind, order_id, buyer, units, counted, guard, created_at from {table} where ";
    private static final int KEY = 32;

    /** An entry with its place in the log. */
    record Placed(Entry entry, int guard, long seq) {}

    /** What it takes to put an entry in order. */
    record Logged(String id, long seq, long time) {}

    /** An entry with the time at which it was written. */
    record Dated(Entry entry, long time) {
        StockMovement asMovement(String id) {
            StockMovement.Kind kind = switch (entry.kind()) {
                case CART_SALE, FORGOTTEN_SALES -> StockMovement.Kind.SALE;
                case CART_REFUND -> StockMovement.Kind.REFUND;
                default -> StockMovement.Kind.valueOf(entry.kind().name());
            };
            return new StockMovement(
                    id,
                    kind,
                    entry.units(),
                    entry.orderId().isEmpty() ? null : entry.orderId(),
                    entry.buyer().isEmpty() ? null : entry.buyer(),
                    Instant.ofEpochMilli(time));
        }
    }

    /** The entry with the same key, as this transaction's snapshot has it. */
    public Optional<Entry> find(Generation item, Entry like) {
        return sql.query(READ + "id = ?", EntryTable::read, idOf(item, like)).stream()
                .findFirst();
    }

    /**
     * The same whatever the snapshot is. It waits for a transaction that is writing it. That takes an insert, since a locking read of a
     * missing row would lock a gap on MySQL, and see nothing on PostgreSQL.
     */
    public Optional<Entry> findLatest(Generation item, Entry like) {
        Optional<Entry> earlier = insert(item, new Placed(like, 0, 0));
        if (earlier.isEmpty()) {
            delete(item, like);
        }
        return earlier;
    }

    /** The entries with the same order id, whoever their buyer is. */
    public List<Entry> withOrderIdOf(Generation item, Entry like) {
        String start = idOf(item, like).substring(0, KEY);
        return sql.query(READ + "id > ? and id < ?", EntryTable::read, start, start + "z").stream()
                .filter(entry -> entry.orderId().equals(like.orderId()))
                .toList();
    }

    /** Fills the runs with their entries. */
    public List<Run> fill(Generation item, List<Run> runs) {
        if (runs.isEmpty()) {
            return runs;
        }
        Map<String, List<Entry>> byGuard = new HashMap<>();
        sql.query(
                READ + String.join(" or ", Collections.nCopies(runs.size(), "(guard = ? and seq > ? and seq <= ?)")),
                row -> byGuard.computeIfAbsent(row.text(7), absent -> new ArrayList<>())
                        .add(read(row)),
                runs.stream()
                        .flatMap(run -> Stream.of(item.guard(run.guard()), run.after(), run.until()))
                        .toArray());
        return runs.stream()
                .map(run -> new Run(
                        run.guard(),
                        run.after(),
                        run.until(),
                        byGuard.getOrDefault(item.guard(run.guard()), List.of())))
                .toList();
    }

    /** The first of a guard's entries in this range, but for the kinds that never move a unit. */
    List<Logged> moving(Generation item, int guard, long after, long until, int most) {
        return sql.query(
                "select id, seq, created_at from {table} where guard = ? and seq > ? and seq <= ?"
                        + " and kind not in ('CANCELLATION', 'CARRIED_COUNT') order by seq"
                        + sql.dialect().firstRows(most),
                row -> new Logged(row.text(1), row.number(2), row.number(3)),
                item.guard(guard),
                after,
                until);
    }

    Map<String, Dated> withIds(List<String> ids) {
        Map<String, Dated> found = new HashMap<>();
        if (!ids.isEmpty()) {
            sql.query(
                    READ + "id in (" + Sql.repeat("?", ids) + ")",
                    row -> found.put(row.text(1), new Dated(read(row), row.number(8))) == null,
                    ids.toArray());
        }
        return found;
    }

    /** Gives the entry that has its key already, in which case nothing is written. */
    Optional<Entry> insert(Generation item, Placed placed) {
        if (insertMissing(item, List.of(placed)) == 1) {
            return Optional.empty();
        }
        return Optional.of(
                sql
                        .query(READ + "id = ?" + sql.dialect().latest(), EntryTable::read, idOf(item, placed.entry()))
                        .stream()
                        .findFirst()
                        .orElseThrow(sql::rowInUse));
    }

    int insertMissing(Generation item, List<Placed> entries) {
        List<List<Object>> rows = entries.stream()
                .map(placed -> {
                    Entry entry = placed.entry();
                    return List.<Object>of(
                            idOf(item, entry),
                            item.guard(placed.guard()),
                            placed.seq(),
                            entry.kind().name(),
                            entry.orderId().getBytes(UTF_8),
                            entry.buyer().getBytes(UTF_8),
                            entry.units(),
                            entry.counted());
                })
                .toList();
        return sql.insertMissing(
                "id, guard, seq, kind, order_id, buyer, units, counted, created_at",
                "?, ?, ?, ?, ?, ?, ?, ?, {now}",
                rows);
    }

    /** The sum of those of its entries that meet the condition. */
    long units(Generation item, String condition) {
        return sql.query(
                        "select sum(units) from {table} where id > ? and id < ? and " + condition,
                        row -> row.number(1),
                        item.id(),
                        item.id() + "z")
                .get(0);
    }

    /** The order ids of its carts, a page at a time. */
    void forCarts(Generation item, Consumer<List<String>> action) {
        String text = READ + "id > ? and id < ? and kind = 'CART_SALE' order by id"
                + sql.dialect().firstRows(Books.PAGE);
        for (String after = item.id(); ; ) {
            List<Entry> page = sql.query(text, EntryTable::read, after, item.id() + "z");
            if (page.isEmpty()) {
                return;
            }
            action.accept(page.stream().map(Entry::orderId).toList());
            after = idOf(item, page.get(page.size() - 1));
        }
    }

    void delete(Generation item, Entry entry) {
        sql.update("delete from {table} where id = ?", idOf(item, entry));
    }

    void deleteAll(Generation item) {
        Books.deleteBetween(sql, item.id(), item.id() + "z");
    }

    private static String idOf(Generation item, Entry entry) {
        return item.id()
                + Table.idOf(entry.orderId()).substring(0, KEY - item.id().length())
                + entry.key();
    }

    private static Entry read(Link.Row row) throws SQLException {
        return new Entry(
                Entry.Kind.valueOf(row.text(2)),
                row.text(1).substring(KEY),
                Books.text(row, 3),
                Books.text(row, 4),
                row.number(5),
                row.number(6));
    }
}
