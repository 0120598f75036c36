package io.github.distlock.internal.stock;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.github.distlock.internal.Digests;
import io.github.distlock.stock.StockOrder;
import java.net.URLEncoder;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One generation of an item, and the keys under which it is stored.
 *
 * @param tags the hash tag of each segment
 * @param limit the most units for one buyer, or 0
 * @param segments the key of each segment
 */
record Item(String name, String generation, List<String> tags, int limit, SaleWindow window, List<String> segments) {
    static Item of(String name, String generation, List<String> tags, int limit, SaleWindow window) {
        List<String> segments = new ArrayList<>();
        tags.forEach(tag -> segments.add("distlock:stock:" + tag + ":" + generation + ":" + segments.size()));
        return new Item(name, generation, tags, limit, window, segments);
    }

    /** The key that names an item's present generation. */
    static List<String> key(String name) {
        Checks.text("item", name);
        return List.of("distlock:stock:item:" + name);
    }

    /** Stored orders depend on this rule, so it never changes. */
    int home(@Nullable String buyer, String orderId) {
        return Digests.bucket(requireNonNullElse(buyer, orderId), segments.size());
    }

    int home(StockOrder order) {
        return home(order.buyer(), order.orderId());
    }

    boolean isSameGeneration(Item other) {
        return generation.equals(other.generation);
    }

    boolean sellsTo(@Nullable String buyer) {
        return limit == 0 || buyer != null;
    }

    void checkBuyer(@Nullable String buyer) {
        Checks.buyer(name, limit, buyer);
    }

    /** The order's home segment, its record, and the buyers' counts if there is a limit. */
    List<String> keysOf(StockOrder order) {
        checkBuyer(order.buyer());
        String segment = segments.get(home(order));
        return keysOf(segment, record(segment, order));
    }

    /** With no limit, nothing else would stop a refund that leaves the buyer out. So an order with one also marks its id. */
    List<String> keysToDeduct(StockOrder order) {
        List<String> keys = keysOf(order);
        return limit == 0 && order.buyer() != null ? List.of(keys.get(0), keys.get(1), mark(keys.get(0), order)) : keys;
    }

    /** What an order with the same id has written if it has a buyer where this one has none, or the other way round. */
    List<String> keysOfSameId(StockOrder order) {
        if (limit > 0) {
            return List.of();
        }
        return order.buyer() == null
                ? segments.stream().map(segment -> mark(segment, order)).toList()
                : List.of(keysOf(StockOrder.of(name, order.orderId(), 1)).get(1));
    }

    List<String> keysOf(String segment, String record) {
        return limit == 0 ? List.of(segment, record) : List.of(segment, record, buyers(segment));
    }

    static String record(String segment, StockOrder order) {
        return segment + ":" + URLEncoder.encode(requireNonNullElse(order.buyer(), ""), UTF_8) + ":" + order.orderId();
    }

    /** Where a refund is noted that waits for its transaction. */
    static String announcement(String segment, StockOrder order) {
        return record(segment + "!", order);
    }

    static String mark(String segment, StockOrder order) {
        return segment + "@" + order.orderId();
    }

    static String buyers(String segment) {
        return segment + ":buyers";
    }

    /** Where a segment is while a ledger adopts it. */
    static String frozen(String segment) {
        return segment + "~";
    }
}
