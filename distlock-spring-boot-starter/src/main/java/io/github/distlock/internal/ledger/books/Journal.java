package io.github.distlock.internal.ledger.books;

import static java.util.Objects.requireNonNull;

import io.github.distlock.internal.LogText;
import io.github.distlock.internal.ledger.model.Generation;
import io.github.distlock.internal.ledger.model.Guard;
import io.github.distlock.stock.StockMovement;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * An item's entries in one order, for readers. Sales commit side by side on their guards, so neither a time nor a counter that they drew
 * would tell a reader what is still to come. The reader numbers them instead, after their commit.
 *
 * <p>Invariant: an entry gets one number, which never changes, and is higher than any that a reader has seen before.
 */
public record Journal(Books books, Generation item) {
    /** The most rows in a page, and the most entries that are numbered at a time. */
    public static final int LARGEST_PAGE = 1000;

    /** How many entries of one guard are read at a time. */
    private static final int STEP = 64;

    /** Whether entries must be numbered before this page is read. It locks nothing. */
    public boolean lacks(@Nullable String after, int limit) {
        long count = books.counts().movements(item);
        List<Long> read = numberOf(after, count) + limit <= count
                ? List.of()
                : books.movements().seqsAt(item, count);
        List<Guard> guards = read.isEmpty() ? List.of() : books.counts().guards(item);
        return IntStream.range(0, guards.size())
                .anyMatch(guard -> guards.get(guard).seq() > read.get(guard));
    }

    /** Numbers the next entries. It must begin a transaction, whose snapshot then follows the lock. */
    public void extend() {
        if (!books.counts().countMovements(item, 0)) {
            return;
        }
        Books locked = books.withNoDeadline();
        long count = locked.counts().movements(item);
        List<Long> read = locked.movements().seqsAt(item, count);
        List<Guard> guards = locked.counts().guards(item);
        List<Log> logs = IntStream.range(0, guards.size())
                .mapToObj(guard -> new Log(
                        locked.entries(),
                        item,
                        guard,
                        read.get(guard),
                        guards.get(guard).seq()))
                .toList();
        List<String> entries = merge(logs);
        List<Long> reached = logs.stream().map(Log::position).toList();
        if (entries.isEmpty()) {
            locked.movements().advance(item, count, reached);
        } else {
            locked.movements().insert(item, count, entries, reached);
            locked.counts().countMovements(item, entries.size());
        }
    }

    /** Empty if the generation is gone. */
    public Optional<List<StockMovement>> page(@Nullable String after, int limit) {
        long first = numberOf(after, Long.MAX_VALUE) + 1;
        List<String> ids = books.movements().entries(item, first - 1, limit);
        Map<String, EntryTable.Dated> entries = books.entries().withIds(ids);
        // Last, so that a deletion never passes for the end of the movements.
        if (books.counts().guards(item).isEmpty()) {
            return Optional.empty();
        }
        return Optional.of(IntStream.range(0, ids.size())
                .mapToObj(i -> requireNonNull(entries.get(ids.get(i))).asMovement(item.movement(first + i)))
                .toList());
    }

    private long numberOf(@Nullable String id, long count) {
        if (id == null) {
            return 0;
        }
        long number = item.numberOf(id);
        if (number < 1 || number > count) {
            throw new IllegalArgumentException("after is not the id of a movement of " + LogText.quoted(item.item())
                    + ". If the item has been deleted and created again, begin with null");
        }
        return number;
    }

    /** Oldest first. Within one millisecond it goes round the guards, as sales do. */
    private static List<String> merge(List<Log> logs) {
        List<String> entries = new ArrayList<>();
        int start = 0;
        while (entries.size() < LARGEST_PAGE) {
            int oldest = -1;
            for (int turn = 0; turn < logs.size(); turn++) {
                int guard = (start + turn) % logs.size();
                if (logs.get(guard).nextTime()
                        < (oldest < 0 ? Long.MAX_VALUE : logs.get(oldest).nextTime())) {
                    oldest = guard;
                }
            }
            if (oldest < 0) {
                break;
            }
            entries.add(logs.get(oldest).take());
            start = oldest;
        }
        return entries;
    }

    /** One guard's committed entries, which are read as they are needed. */
    private static final class Log {
        private final EntryTable table;
        private final Generation item;
        private final int guard;
        private final long until;
        private final Deque<EntryTable.Logged> ahead = new ArrayDeque<>();
        private long read;

        Log(EntryTable table, Generation item, int guard, long after, long until) {
            this.table = table;
            this.item = item;
            this.guard = guard;
            this.read = after;
            this.until = until;
        }

        /** The highest value if it has no more. Each query has a short range, so that it is cheap whatever plan the database picks. */
        long nextTime() {
            for (long span = STEP; ahead.isEmpty() && read < until; span *= 2) {
                long end = Math.min(until, read + span);
                ahead.addAll(table.moving(item, guard, read, end, STEP));
                read = ahead.size() == STEP ? ahead.getLast().seq() : end;
            }
            return ahead.isEmpty() ? Long.MAX_VALUE : ahead.getFirst().time();
        }

        String take() {
            return ahead.removeFirst().id();
        }

        /** All its entries up to this one are taken. */
        long position() {
            return ahead.isEmpty() ? read : ahead.getFirst().seq() - 1;
        }
    }
}
