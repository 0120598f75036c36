package io.github.distlock.internal.ledger;

import io.github.distlock.internal.ledger.books.CountTable;
import io.github.distlock.internal.ledger.mirror.Mirror;
import io.github.distlock.internal.ledger.model.Entry;
import io.github.distlock.internal.ledger.model.Generation;
import io.github.distlock.internal.ledger.model.Plan;
import io.github.distlock.internal.stock.SaleWindow;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;

/** What one transaction has written that only it may count on yet: its items, the units that it has added, and its refunds. */
final class Uncommitted {
    private final Map<String, Optional<Generation>> items = new HashMap<>();
    private final Map<Generation, SortedMap<Integer, Long>> guards = new HashMap<>();
    private final Map<String, Long> allowances = new HashMap<>();

    private final Map<Generation, CountTable.Totals> totals = new HashMap<>();
    private final Set<String> carts = new HashSet<>();
    private int entries;

    /** It is about to lock this cart's row, so no other connection can tell it of that cart. */
    void noteCart(String orderId) {
        carts.add(orderId);
    }

    boolean hasCart(String orderId) {
        return carts.contains(orderId);
    }

    int entries() {
        return entries;
    }

    /** Whether it has created or deleted any item. */
    boolean hasItems() {
        return !items.isEmpty();
    }

    /** What its entries add to an item that others can see. */
    CountTable.Totals totals(Generation item) {
        return totals.getOrDefault(item, new CountTable.Totals(0, 0));
    }

    /** The units that it can sell: those that Redis has free, and those that it has added, which Redis does not count yet. */
    long available(Generation item, String free) {
        long added = guards(item).changes().values().stream()
                .mapToLong(Long::longValue)
                .sum();
        return Math.max(0, Long.parseLong(free) + added);
    }

    /** Whether it has created or deleted the item. */
    boolean has(String item) {
        return items.containsKey(item);
    }

    Optional<Generation> item(String item) {
        return items.getOrDefault(item, Optional.empty());
    }

    /** Notes a creation or a deletion, and gives what takes the note back. */
    Runnable replace(String item, Optional<Generation> next) {
        boolean had = has(item);
        Optional<Generation> before = item(item);
        items.put(item, next);
        return had ? () -> items.put(item, before) : () -> items.remove(item);
    }

    /** @param sign 1 for an entry that is written, and -1 once a savepoint has undone it */
    void note(Generation item, Entry entry, Plan plan, int sign) {
        entries += sign;
        totals.merge(
                item,
                new CountTable.Totals(entry.supplies() ? sign * entry.units() : 0, sign * entry.units()),
                CountTable.Totals::plus);
        SortedMap<Integer, Long> added = guards.computeIfAbsent(item, absent -> new TreeMap<>());
        plan.changes().forEach((guard, change) -> added.merge(guard, sign * Math.max(0, change), Long::sum));
        if (entry.counted() < 0) {
            allowances.merge(item.id() + entry.buyerKey(), -sign * entry.counted(), Long::sum);
        }
    }

    /** The guards that it has locked, with the units that it has added to each. */
    Plan guards(Generation item) {
        return new Plan(guards.getOrDefault(item, Collections.emptySortedMap()));
    }

    Mirror.Wish wish(Generation item, Entry entry, String owner, Mirror.Need need) {
        long given = allowances.isEmpty() ? 0 : allowances.getOrDefault(item.id() + entry.buyerKey(), 0L);
        boolean sells = entry.kind() == Entry.Kind.SALE || entry.kind() == Entry.Kind.CART_SALE;
        return new Mirror.Wish(
                entry, owner, need, item.limit() + given, guards(item), sells ? item.window() : SaleWindow.ALWAYS);
    }
}
