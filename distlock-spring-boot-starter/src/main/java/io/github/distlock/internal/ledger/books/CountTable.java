package io.github.distlock.internal.ledger.books;

import io.github.distlock.internal.jdbc.Dialect;
import io.github.distlock.internal.jdbc.Sql;
import io.github.distlock.internal.ledger.model.Entry;
import io.github.distlock.internal.ledger.model.Generation;
import io.github.distlock.internal.ledger.model.Guard;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The numbers that the database keeps within bounds: each guard's units, each buyer's count and each item's total.
 *
 * <p>PostgreSQL gets upserts where an update would do. They never scan, so serializable transactions on different rows do not conflict.
 */
public record CountTable(Sql sql) {
    private static final String COLUMNS = "id, units, seq";
    private static final String VALUES = "?, ?, ?";
    private static final String LEDGER = "ledger";

    /** The id of this database's ledger, which is the offered one if it had none. It writes, so a replica cannot answer. */
    public String ledgerId(long offer) {
        insert(List.of(List.of(LEDGER, offer, 0)));
        return sql.query("select units from {table} where id = ?", row -> Long.toString(row.number(1)), LEDGER).stream()
                .findFirst()
                .orElseThrow(sql::rowInUse);
    }

    /** Notes for good that a generation in Redis was adopted, so that a snapshot cannot bring it back. False if it was before. */
    public boolean noteAdoption(Generation item) {
        // One at a time, since items that share carts would lock their rows in different orders.
        count("adopting", 0, 0);
        return insert(List.of(List.of("was:" + item.id(), 0, 0))) == 1;
    }

    /** All of them, as they were at one moment. Empty if the generation is gone. */
    public List<Guard> guards(Generation item) {
        return sql.query(
                "select units, seq from {table} where id between ? and ? order by id",
                row -> new Guard(row.number(1), row.number(2)),
                item.guard(0),
                item.guard(Generation.GUARDS - 1));
    }

    /** An item's total and its unsold units, at one moment. */
    public record Totals(long total, long unsold) {
        public Totals plus(Totals other) {
            return new Totals(total + other.total, unsold + other.unsold);
        }
    }

    /** Empty if the generation is gone. */
    public Optional<Totals> totals(Generation item) {
        List<String> ids = Stream.concat(
                        IntStream.range(0, Generation.GUARDS).mapToObj(item::guard), Stream.of(totalOf(item)))
                .toList();
        List<Long> units = sql.query(
                "select units from {table} where id in (" + Sql.repeat("?", ids) + ") order by id",
                row -> row.number(1),
                ids.toArray());
        return units.size() < ids.size()
                ? Optional.empty()
                : Optional.of(new Totals(
                        units.get(Generation.GUARDS),
                        units.stream()
                                .limit(Generation.GUARDS)
                                .mapToLong(Long::longValue)
                                .sum()));
    }

    /** How many of its entries have a number. */
    long movements(Generation item) {
        return sql.query("select units from {table} where id = ?", row -> row.number(1), movementsOf(item)).stream()
                .findFirst()
                .orElse(0L);
    }

    /** Raises that count, which stays locked. False if the generation is gone. */
    boolean countMovements(Generation item, int more) {
        return sql.update("update {table} set units = units + ?, seq = seq + 1 where id = ?", more, movementsOf(item))
                == 1;
    }

    void open(Generation item, List<Guard> guards, long total) {
        List<List<Object>> rows = new ArrayList<>();
        guards.forEach(guard -> rows.add(List.of(item.guard(rows.size()), guard.units(), guard.seq())));
        rows.add(List.of(movementsOf(item), 0, 0));
        rows.add(List.of(totalOf(item), total, 0));
        insert(rows);
    }

    /** For buyers that have no row, or have just the same one. */
    void insertBuyers(Generation item, List<Entry> counts) {
        insert(counts.stream()
                .map(entry -> List.<Object>of(buyerOf(item, entry), entry.counted(), 0))
                .toList());
    }

    /** Changes a guard, and gives its new number. Empty if it has too few units, or is gone. */
    Optional<Long> move(String guard, long units) {
        if (sql.dialect() != Dialect.POSTGRESQL) {
            return sql.update(
                                    "update {table} set units = units + ?, seq = seq + 1 where id = ? and units >= ?",
                                    units,
                                    guard,
                                    -units)
                            == 0
                    ? Optional.empty()
                    : Optional.of(
                            sql.query("select seq from {table} where id = ? for update", row -> row.number(1), guard)
                                    .get(0));
        }
        Optional<Long> seq = addOnPostgres(guard, units, ">= 0");
        if (seq.equals(Optional.of(0L))) {
            // The guard was gone, and this has inserted it.
            delete(guard);
            return Optional.empty();
        }
        return seq;
    }

    /** Changes a count, which begins at 0. False if it would rise above the most. */
    boolean count(String id, long units, long most) {
        long bound = units > 0 ? most : Long.MAX_VALUE / 2;
        if (units > bound) {
            return false;
        }
        if (sql.dialect() == Dialect.POSTGRESQL) {
            return addOnPostgres(id, units, "<= " + bound).isPresent();
        }
        List<List<Object>> row = List.of(List.of(id, units, 0));
        // "insert ignore" would take a shared lock, and two of those cannot both become exclusive.
        int inserted = sql.dialect() == Dialect.MYSQL
                ? sql.upsert(COLUMNS, VALUES, row, " on duplicate key update seq = seq + 1")
                : insert(row);
        return inserted == 1
                || sql.update(
                                "update {table} set units = units + ?, seq = seq + 1 where id = ? and units <= ?",
                                units,
                                id,
                                bound - units)
                        == 1;
    }

    /** Takes back a change of this transaction. */
    void undo(String id, long units) {
        sql.update("update {table} set units = units - ?, seq = seq - 1 where id = ?", units, id);
    }

    /** One after another, as a sale takes them. It waits for the sales that are under way, and no more can begin. */
    void deleteGuards(Generation item) {
        IntStream.range(0, Generation.GUARDS).mapToObj(item::guard).forEach(this::delete);
    }

    /** The total comes last and by itself, so that MySQL's lock on the row after the range falls on it. */
    void deleteCounts(Generation item) {
        Books.deleteBetween(sql, item.id(), totalOf(item));
        delete(totalOf(item));
    }

    static String totalOf(Generation item) {
        return item.id() + "t";
    }

    static String buyerOf(Generation item, Entry entry) {
        return item.id() + "b" + entry.buyerKey();
    }

    private static String movementsOf(Generation item) {
        return item.id() + "m";
    }

    private Optional<Long> addOnPostgres(String id, long units, String condition) {
        String sum = "{table}.units + excluded.units";
        String onConflict = " on conflict (id) do update set units = " + sum + ", seq = {table}.seq + 1 where " + sum
                + " " + condition;
        return sql
                .upsert(COLUMNS, VALUES, List.of(List.of(id, units, 0)), onConflict, "seq", row -> row.number(1))
                .stream()
                .findFirst();
    }

    private int insert(List<List<Object>> rows) {
        return rows.isEmpty() ? 0 : sql.insertMissing(COLUMNS, VALUES, rows);
    }

    private void delete(String id) {
        sql.update("delete from {table} where id = ?", id);
    }
}
