package io.github.distlock.internal.ledger.books;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.github.distlock.internal.database.Link;
import io.github.distlock.internal.jdbc.Sql;
import io.github.distlock.internal.ledger.model.Entry;
import io.github.distlock.internal.ledger.model.Generation;
import io.github.distlock.internal.ledger.model.Plan;
import io.github.distlock.internal.stock.Checks;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/** The ledger's tables on one connection. */
public record Books(ItemTable items, CountTable counts, EntryTable entries, CartTable carts, MovementTable movements) {
    /** How many rows one statement writes. */
    static final int PAGE = 500;

    /** What the database says to an entry. */
    public enum Verdict {
        WRITTEN,
        /** A guard has too few units, or is gone. */
        SHORT,
        /** The buyer's count or the item's total would be too high. */
        OVER_LIMIT,
        /** It has an entry with that key. */
        DUPLICATE
    }

    /**
     * Writes an entry, and changes its guards and its count. All three are locked in that order: guards, count, entry. Whatever the
     * verdict, the steps that take back what it has written are pushed onto {@code undo}. A savepoint would cost each sale two round trips.
     */
    public Verdict post(Generation item, Entry entry, Plan plan, Deque<Runnable> undo) {
        List<Long> numbers = new ArrayList<>();
        for (Map.Entry<Integer, Long> change : plan.changes().entrySet()) {
            String guard = item.guard(change.getKey());
            Optional<Long> seq = counts.move(guard, change.getValue());
            if (seq.isEmpty()) {
                return Verdict.SHORT;
            }
            numbers.add(seq.get());
            undo.push(() -> counts.undo(guard, change.getValue()));
        }
        if (entry.supplies() || entry.counted() != 0) {
            String count = entry.supplies() ? CountTable.totalOf(item) : CountTable.buyerOf(item, entry);
            long units = entry.supplies() ? entry.units() : entry.counted();
            if (!counts.count(count, units, entry.supplies() ? Checks.MAX_UNITS : item.limit())) {
                return Verdict.OVER_LIMIT;
            }
            undo.push(() -> counts.undo(count, units));
        }
        if (entries.insertMissing(
                        item,
                        List.of(new EntryTable.Placed(entry, plan.changes().firstKey(), numbers.get(0))))
                == 0) {
            return Verdict.DUPLICATE;
        }
        undo.push(() -> entries.delete(item, entry));
        return Verdict.WRITTEN;
    }

    /**
     * Deletes a generation. It gives the step that deletes its movements, which is to come last in the transaction. On MySQL that can lock the gap
     * into which another item's movements go, and the caller may be about to read those. Empty if the generation is gone already.
     */
    public Optional<Consumer<Books>> delete(Generation item) {
        if (!items.delete(item)) {
            return Optional.empty();
        }
        counts.deleteGuards(item);
        // No other transaction can be using the rest now.
        Books bulk = withNoDeadline();
        bulk.entries.forCarts(item, bulk.carts::removeItem);
        bulk.entries.deleteAll(item);
        // It waits for a reader who is numbering them.
        bulk.counts.countMovements(item, 0);
        long numbered = bulk.counts.movements(item);
        bulk.counts.deleteCounts(item);
        return Optional.of(later -> later.withNoDeadline().movements.deleteAll(item, numbered));
    }

    Books withNoDeadline() {
        return new Books(
                new ItemTable(items.sql().withNoDeadline(), items.namespace()),
                new CountTable(counts.sql().withNoDeadline()),
                new EntryTable(entries.sql().withNoDeadline()),
                new CartTable(carts.sql().withNoDeadline(), carts.namespace(), carts.life()),
                new MovementTable(movements.sql().withNoDeadline()));
    }

    static void deleteBetween(Sql sql, String after, String before) {
        sql.update(sql.dialect().deleteById() + " where id > ? and id < ? and seq >= 0", after, before);
    }

    static String text(Link.Row row, int column) throws SQLException {
        return new String(requireNonNullElse(row.bytes(column), new byte[0]), UTF_8);
    }
}
