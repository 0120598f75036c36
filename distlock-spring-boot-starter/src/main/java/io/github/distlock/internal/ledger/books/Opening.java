package io.github.distlock.internal.ledger.books;

import io.github.distlock.internal.ledger.model.Entry;
import io.github.distlock.internal.ledger.model.Generation;
import io.github.distlock.internal.ledger.model.Guard;
import io.github.distlock.internal.ledger.model.Plan;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;

/** Writes a new generation, with the entries that it brings along if it is restored or adopted. It keeps only one page of them. */
public final class Opening {
    private final Books books;
    private final Generation item;
    private final List<EntryTable.Placed> page = new ArrayList<>();

    /** They all go to the first guard, after the opening entry. */
    private long seq = 1;

    private Opening(Books books, Generation item) {
        this.books = books;
        this.item = item;
    }

    /** Empty if the item exists. */
    public static Optional<Opening> begin(Books books, Generation item) {
        return books.items().insert(item) ? Optional.of(new Opening(books.withNoDeadline(), item)) : Optional.empty();
    }

    /** An entry that comes twice counts once. It does not change its buyer's row. */
    public void add(Entry entry) {
        page.add(new EntryTable.Placed(entry, 0, ++seq));
        if (page.size() == Books.PAGE) {
            flush();
        }
    }

    /** Gives these buyers their rows. The result is to be added too, unless other entries make up these counts. */
    public List<Entry> addBuyers(Map<String, Long> counts) {
        List<Entry> entries = counts.entrySet().stream()
                .map(buyer -> Entry.carriedCount(buyer.getKey(), "", buyer.getValue()))
                .toList();
        for (int from = 0; from < entries.size(); from += Books.PAGE) {
            books.counts().insertBuyers(item, entries.subList(from, Math.min(from + Books.PAGE, entries.size())));
        }
        return entries;
    }

    /** Lowers one of those counts, once for each reason. False if that was done before. */
    public boolean uncount(String buyer, String reason, long units) {
        Entry entry = Entry.carriedCount(buyer, reason, item.limit() == 0 ? 0 : -units);
        boolean first = books.entries().insertMissing(item, List.of(new EntryTable.Placed(entry, 0, ++seq))) == 1;
        if (first && entry.counted() != 0) {
            books.counts().count(CountTable.buyerOf(item, entry), entry.counted(), item.limit());
        }
        return first;
    }

    /**
     * Deals the units that are left out to the guards, and gives those shares.
     *
     * @param given all the units that the item was ever given, with the adjustments that have added some
     */
    public Plan end(long left, long given) {
        flush();
        long added = sum("kind = 'ADJUSTMENT' and units > 0");
        long total = given + sum("kind = 'ADJUSTMENT' and units < 0");
        long forgotten = left - (given - added) - sum("units <> 0");
        if (forgotten != 0) {
            add(Entry.supply(Entry.Kind.FORGOTTEN_SALES, "", forgotten));
        }
        page.add(new EntryTable.Placed(Entry.supply(Entry.Kind.OPENING, "", given - added), 0, 1));
        flush();
        SortedMap<Integer, Long> shares = new TreeMap<>();
        List<Guard> guards = new ArrayList<>();
        for (int guard = 0; guard < Generation.GUARDS; guard++) {
            long share = left / Generation.GUARDS + (guard < left % Generation.GUARDS ? 1 : 0);
            shares.put(guard, share);
            guards.add(new Guard(share, guard == 0 ? seq : 1));
        }
        books.counts().open(item, guards, total);
        return new Plan(shares);
    }

    private long sum(String condition) {
        return seq == 1 ? 0 : books.entries().units(item, condition);
    }

    private void flush() {
        if (!page.isEmpty()) {
            books.entries().insertMissing(item, page);
            page.clear();
        }
    }
}
