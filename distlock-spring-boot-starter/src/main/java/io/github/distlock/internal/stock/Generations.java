package io.github.distlock.internal.stock;

import io.github.distlock.OutcomeUnknownException;
import io.github.distlock.StoreUnavailableException;
import io.github.distlock.internal.Futures;
import io.github.distlock.internal.LogText;
import io.github.distlock.internal.redis.Reply;
import io.github.distlock.internal.redis.Script;
import io.github.distlock.internal.redis.Slots;
import io.github.distlock.stock.StockOptions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Makes and removes the generations of items. One goes on sale only once all its segments exist. */
final class Generations {
    private static final long CLEAN_UP_TIME = Duration.ofMinutes(1).toNanos();
    private static final Script ITEM_CREATE = Script.load("stock/item-create");

    private static final Script SEGMENT_CREATE = Script.load("stock/segment-create");
    private static final Script SEGMENT_DELETE = Script.load("stock/segment-delete");

    private final StockRedis store;
    private final Catalog catalog;
    private final Traces traces;

    Generations(StockRedis store, Catalog catalog) {
        this.store = store;
        this.catalog = catalog;
        this.traces = new Traces(store);
    }

    boolean create(String name, long units, StockOptions options, long deadline) {
        Optional<Catalog.Stored> old = Futures.awaitRetryable(catalog.read(name, true, deadline));
        if (old.isPresent() && (old.get().isOnSale() || !clearAway(old.get().item(), deadline))) {
            return false;
        }
        Item item = next(name, options);
        boolean created;
        try {
            createSegments(item, units, units, deadline);
            created = writeKey(item, List.of(), deadline);
        } catch (StoreUnavailableException e) {
            // No item names these segments, and a caller that tries again would leave more each time.
            deleteSegments(item.segments(), deadline + CLEAN_UP_TIME);
            throw e;
        }
        if (created) {
            announce(item, deadline);
        } else {
            Futures.await(deleteSegments(item.segments(), deadline));
            catalog.forget(name);
        }
        return created;
    }

    boolean delete(String name, long deadline) {
        Optional<Catalog.Stored> stored = Futures.awaitRetryable(catalog.read(name, true, deadline));
        stored.ifPresent(found -> Futures.await(ItemStep.MARK.take(store, found.item(), deadline)));
        catalog.forget(name);
        try {
            stored.ifPresent(found -> finishDeleting(found.item(), deadline));
            deleteStrays(name, deadline);
        } catch (StoreUnavailableException e) {
            throw new OutcomeUnknownException(
                    "The item " + LogText.quoted(name)
                            + " is deleted, but some of its keys may be left. Delete it again to remove them",
                    e);
        }
        return stored.filter(Catalog.Stored::isOnSale).isPresent();
    }

    /** Removes the segments of the item's dead generations. They are searched before its key is read, so a new one is spared. */
    void deleteStrays(String name, long deadline) {
        List<Traces.Trace> found = traces.search(name, deadline);
        if (!found.isEmpty()) {
            List<String> present = Futures.awaitRetryable(catalog.read(name, true, deadline))
                    .map(stored -> stored.item().segments())
                    .orElse(List.of());
            List<Traces.Trace> strays = found.stream()
                    .filter(trace -> !present.contains(trace.segment()))
                    .toList();
            Futures.await(deleteSegments(
                    strays.stream().map(Traces.Trace::segment).distinct().toList(), deadline));
            traces.remove(strays, deadline);
        }
    }

    /** Removes a generation that was not on sale. False if its restore has ended meanwhile. */
    boolean clearAway(Item item, long deadline) {
        boolean onSale = Futures.await(ItemStep.SEIZE.take(store, item, deadline));
        if (!onSale) {
            finishDeleting(item, deadline);
        }
        return !onSale;
    }

    /** A generation that is not stored yet. */
    Item next(String name, StockOptions options) {
        return new Item(name, Ids.random(), spread(options.getSegments()), options.getLimitPerBuyer());
    }

    /** Deals the units out. The item counts as having been given the total. */
    void createSegments(Item item, long units, long total, long deadline) {
        int count = item.segments().size();
        Futures.awaitRetryable(Futures.all(IntStream.range(0, count)
                .mapToObj(i -> store.send(
                        SEGMENT_CREATE,
                        List.of(item.segments().get(i)),
                        List.of(units / count + (i < units % count ? 1 : 0), total),
                        deadline))
                .toList()));
    }

    /** False if another generation has the item's key. */
    boolean writeKey(Item item, List<String> otherFields, long deadline) {
        List<Object> args = new ArrayList<>(List.of(item.generation(), String.join(" ", item.tags()), item.limit()));
        args.addAll(otherFields);
        return Futures.await(store.send(ITEM_CREATE, Item.key(item.name()), args, deadline))
                        .number(0)
                == 1;
    }

    /** For a generation that has just gone on sale. */
    void announce(Item item, long deadline) {
        catalog.remember(item, true);
        Futures.await(traces.list(item, deadline));
    }

    CompletableFuture<List<Reply>> deleteSegments(List<String> segments, long deadline) {
        return Futures.all(segments.stream()
                .flatMap(segment -> Stream.of(segment, Item.buyers(segment)))
                .map(key -> store.send(SEGMENT_DELETE, List.of(key), List.of(), deadline))
                .toList());
    }

    private void finishDeleting(Item item, long deadline) {
        Futures.await(deleteSegments(item.segments(), deadline));
        Futures.await(ItemStep.REMOVE.take(store, item, deadline));
    }

    /** Hash tags that go round the masters. */
    private List<String> spread(int count) {
        List<List<Integer>> masters = store.redis().slotsByMaster();
        Random random = ThreadLocalRandom.current();
        int first = random.nextInt(masters.size());
        return IntStream.range(first, first + count)
                .mapToObj(i -> masters.get(i % masters.size()))
                .map(slots -> Slots.tag(slots.get(random.nextInt(slots.size()))))
                .toList();
    }
}
