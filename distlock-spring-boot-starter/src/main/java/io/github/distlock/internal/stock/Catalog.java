package io.github.distlock.internal.stock;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.distlock.DistlockException;
import io.github.distlock.OutcomeUnknownException;
import io.github.distlock.StoreUnavailableException;
import io.github.distlock.internal.Futures;
import io.github.distlock.internal.redis.Durability;
import io.github.distlock.internal.redis.Redis;
import io.github.distlock.internal.redis.Reply;
import io.github.distlock.internal.redis.Script;
import io.github.distlock.internal.redis.Slots;
import io.github.distlock.stock.StockOptions;
import io.github.distlock.stock.UnknownItemException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;
import org.springframework.util.StringUtils;

/**
 * Creates, finds and deletes items. An item's key names its segments, and appears only once they all exist. Each
 * generation has segments of its own, so a cached item can at worst point at segments that are gone.
 */
final class Catalog {
    private static final int CACHED = 10_000;
    private static final long CLEAN_UP_TIME = Duration.ofMinutes(1).toNanos();
    private static final Script ITEM_CREATE = Script.load("stock/item-create");
    private static final Script ITEM_READ = Script.load("stock/item-read");
    private static final Script ITEM_DELETE = Script.load("stock/item-delete");
    private static final Script SEGMENT_CREATE = Script.load("stock/segment-create");
    private static final Script SEGMENT_DELETE = Script.load("stock/segment-delete");

    private final Redis redis;
    private final Durability durability;
    private final Map<String, Cached> cache = new ConcurrentHashMap<>();

    /**
     * An item, with what this instance's calls on it share.
     *
     * @param confirmed false if the replicas may lack it. It can then be counted, but not sold
     */
    record Cached(Item item, Pulls pulls, Estimate estimate, Ceiling ceiling, boolean confirmed) {
        boolean isSameGeneration(Cached other) {
            return item.generation().equals(other.item.generation());
        }
    }

    private record Stored(Item item, boolean deleted) {}

    Catalog(Redis redis, Durability durability) {
        this.redis = redis;
        this.durability = durability;
    }

    boolean create(String name, long units, StockOptions options, long deadline) {
        Stored old = read(name, true, deadline);
        if (old != null && !old.deleted()) {
            return false;
        }
        if (old != null) {
            finishDeleting(old.item(), deadline);
        }
        Item item = new Item(name, Item.randomId(), spread(options.getSegments()), options.getLimitPerBuyer());
        boolean created;
        try {
            created = publish(item, units, deadline);
        } catch (StoreUnavailableException e) {
            // No item names these segments, and a caller that tries again would leave more each time.
            item.segments()
                    .forEach(
                            key -> redis.repeatable(SEGMENT_DELETE, List.of(key), List.of(), deadline + CLEAN_UP_TIME));
            throw e;
        }
        if (created) {
            remember(item, true);
        } else {
            deleteSegments(item, deadline);
            cache.remove(name);
        }
        return created;
    }

    boolean delete(String name, long deadline) {
        Stored stored = read(name, true, deadline);
        if (stored == null) {
            return false;
        }
        Futures.await(redis.repeatable(
                ITEM_DELETE.with(durability), key(name), List.of(stored.item().generation(), "mark"), deadline));
        cache.remove(name);
        try {
            finishDeleting(stored.item(), deadline);
        } catch (StoreUnavailableException e) {
            throw new OutcomeUnknownException(
                    "The item '" + name + "' is deleted, but some of its keys are left. Delete it again to remove them",
                    e);
        }
        return !stored.deleted();
    }

    /** Runs a step on the item, and again on its present generation if the step finds a segment gone. */
    <T> T with(String name, boolean writes, long deadline, Function<Cached, T> step) {
        Cached item = cache.get(name);
        if (item != null && (item.confirmed() || !writes)) {
            try {
                return step.apply(item);
            } catch (SegmentGoneException e) {
                cache.remove(name, item);
            } catch (IllegalArgumentException e) {
                // The refusal may rest on the limit of a generation that is gone.
                if (find(name, writes, deadline).isSameGeneration(item)) {
                    throw e;
                }
            }
        }
        while (true) {
            item = find(name, writes, deadline);
            try {
                return step.apply(item);
            } catch (SegmentGoneException e) {
                if (find(name, writes, deadline).isSameGeneration(item)) {
                    throw new DistlockException(
                            "Redis has lost a segment of '" + name
                                    + "'. Delete the item, and create it again with the units that your records say are left",
                            e);
                }
            }
        }
    }

    private Cached find(String name, boolean writes, long deadline) {
        Stored stored = read(name, writes, deadline);
        if (stored == null || stored.deleted()) {
            cache.remove(name);
            throw new UnknownItemException("There is no item '" + name + "'. Create it first");
        }
        return remember(stored.item(), writes || durability == Durability.NONE);
    }

    private Cached remember(Item item, boolean confirmed) {
        if (cache.size() >= CACHED) {
            cache.clear();
        }
        return cache.merge(
                item.name(),
                new Cached(
                        item,
                        new Pulls(item.segments().size()),
                        new Estimate(item.segments().size()),
                        new Ceiling(),
                        confirmed),
                (known, read) -> known.isSameGeneration(read) && (known.confirmed() || !confirmed) ? known : read);
    }

    /** Makes the segments and then the item. False if another generation came first. */
    private boolean publish(Item item, long units, long deadline) {
        int count = item.segments().size();
        Futures.awaitHarmless(Futures.all(IntStream.range(0, count)
                .mapToObj(i -> redis.repeatable(
                        SEGMENT_CREATE.with(durability),
                        List.of(item.segments().get(i)),
                        List.of(units / count + (i < units % count ? 1 : 0), units),
                        deadline))
                .toList()));
        List<?> args = List.of(item.generation(), String.join(" ", item.tags()), item.limit());
        return Futures.await(redis.repeatable(ITEM_CREATE.with(durability), key(item.name()), args, deadline))
                        .number(0)
                == 1;
    }

    private @Nullable Stored read(String name, boolean writes, long deadline) {
        Durability needed = writes ? durability : Durability.NONE;
        Reply reply = Futures.awaitHarmless(redis.repeatable(ITEM_READ.with(needed), key(name), List.of(), deadline));
        return reply.size() == 0
                ? null
                : new Stored(
                        new Item(name, reply.text(0), List.of(reply.text(1).split(" ")), (int) reply.number(2)),
                        reply.number(3) == 1);
    }

    private void finishDeleting(Item item, long deadline) {
        deleteSegments(item, deadline);
        Futures.await(redis.repeatable(
                ITEM_DELETE.with(durability), key(item.name()), List.of(item.generation(), "remove"), deadline));
    }

    private void deleteSegments(Item item, long deadline) {
        Futures.await(Futures.all(item.segments().stream()
                .flatMap(segment -> Stream.of(segment, Item.buyers(segment)))
                .map(key -> redis.repeatable(SEGMENT_DELETE.with(durability), List.of(key), List.of(), deadline))
                .toList()));
    }

    /** Hash tags that go round the masters. */
    private List<String> spread(int count) {
        List<List<Integer>> masters = redis.slotsByMaster();
        Random random = ThreadLocalRandom.current();
        int first = random.nextInt(masters.size());
        return IntStream.range(first, first + count)
                .mapToObj(i -> masters.get(i % masters.size()))
                .map(slots -> Slots.tag(slots.get(random.nextInt(slots.size()))))
                .toList();
    }

    private static List<String> key(String name) {
        Assert.isTrue(
                StringUtils.hasText(name) && name.getBytes(UTF_8).length <= 1024,
                "item must not be blank or longer than 1024 bytes");
        return List.of("distlock:stock:item:" + name);
    }
}
