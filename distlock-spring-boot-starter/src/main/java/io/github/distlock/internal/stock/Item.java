package io.github.distlock.internal.stock;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.distlock.stock.StockOrder;
import java.net.URLEncoder;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.IntStream;
import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;

/** One generation of an item: where its segments are, and what this instance has learnt of it. */
final class Item {
    private static final long CEILING_LIFE = MILLISECONDS.toNanos(100);

    final String name;
    final String generation;
    final List<String> tags;
    final int limit;

    private final List<String> segments;
    private final List<ReentrantLock> pulling;
    private final AtomicLong pulls = new AtomicLong();
    private final AtomicLong restocks = new AtomicLong();
    private volatile @Nullable Ceiling ceiling;

    /** At most so many units were left at some time after {@code at}. */
    private record Ceiling(long units, long at, long restocks) {}

    Item(String name, String generation, List<String> tags, int limit) {
        this.name = name;
        this.generation = generation;
        this.tags = tags;
        this.limit = limit;
        this.segments = IntStream.range(0, tags.size())
                .mapToObj(i -> "distlock:stock:" + tags.get(i) + ":" + generation + ":" + i)
                .toList();
        this.pulling = tags.stream().map(tag -> new ReentrantLock(true)).toList();
    }

    static String randomId() {
        return Long.toString(ThreadLocalRandom.current().nextLong(Long.MAX_VALUE), Character.MAX_RADIX);
    }

    List<String> segments() {
        return segments;
    }

    /** Stored orders depend on this rule, so it never changes. */
    int home(StockOrder order) {
        CRC32 hash = new CRC32();
        hash.update(requireNonNullElse(order.buyer(), order.orderId()).getBytes(UTF_8));
        return (int) (hash.getValue() % segments.size());
    }

    /** The order's home segment, its record, and the buyers' counts if there is a limit. */
    List<String> keysOf(StockOrder order) {
        Assert.isTrue(
                limit == 0 || order.buyer() != null,
                () -> "'" + name + "' has a limit per buyer, so the order needs by(buyer)");
        String segment = segments.get(home(order));
        String record =
                segment + ":" + URLEncoder.encode(requireNonNullElse(order.buyer(), ""), UTF_8) + ":" + order.orderId();
        return limit == 0 ? List.of(segment, record) : List.of(segment, record, buyers(segment));
    }

    static String buyers(String segment) {
        return segment + ":buyers";
    }

    /** Held while units are pulled to a segment, so that one thread does it for all. */
    Lock pulling(int segment) {
        return pulling.get(segment);
    }

    /** Counts the pulls that have ended. */
    AtomicLong pulls() {
        return pulls;
    }

    /** Counts this instance's top-ups and refunds, each of which voids the ceiling. */
    AtomicLong restocks() {
        return restocks;
    }

    void learnCeiling(long units, long at, long restocksBefore) {
        ceiling = new Ceiling(units, at, restocksBefore);
    }

    boolean isKnownToLack(long quantity, long now) {
        Ceiling known = ceiling;
        return known != null
                && known.units() < quantity
                && now - known.at() < CEILING_LIFE
                && known.restocks() == restocks.get();
    }
}
