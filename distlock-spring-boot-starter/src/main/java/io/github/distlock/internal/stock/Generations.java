package io.github.distlock.internal.stock;

import io.github.distlock.OutcomeUnknownException;
import io.github.distlock.StoreUnavailableException;
import io.github.distlock.internal.Futures;
import io.github.distlock.internal.LogText;
import io.github.distlock.internal.redis.Reply;
import io.github.distlock.internal.redis.Script;
import io.github.distlock.stock.StockOptions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** Makes and removes the generations of items. One goes on sale only once all its segments exist. */
final class Generations {
    private static final long CLEAN_UP_TIME = Duration.ofMinutes(1).toNanos();
    private static final Script ITEM_CREATE = Script.load("stock/item-create");
    private static final Script ITEM_CHANGE = Script.load("stock/item-change");
    private static final Script SEGMENT_CREATE = Script.load("stock/segment-create");
    private static final Script SEGMENT_DELETE = Script.load("stock/segment-delete");

    private final StockRedis store;
    private final Catalog catalog;
    private final Traces traces;

    /** The steps of {@code item-change.lua}. */
    enum Step {
        MARK,
        SEIZE,
        PUBLISH,
        REMOVE
    }

    Generations(StockRedis store, Catalog catalog) {
        this.store = store;
        this.catalog = catalog;
        this.traces = new Traces(store);
    }

    boolean create(String name, long units, StockOptions options, long deadline) {
        Optional<Catalog.Stored> old = Futures.awaitHarmless(catalog.read(name, true, deadline));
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
            deleteSegments(name, item.segments(), deadline + CLEAN_UP_TIME);
            throw e;
        }
        if (created) {
            catalog.remember(item, true);
        } else {
            Futures.await(deleteSegments(name, item.segments(), deadline));
            catalog.forget(name);
        }
        return created;
    }

    boolean delete(String name, long deadline) {
        Optional<Catalog.Stored> stored = Futures.awaitHarmless(catalog.read(name, true, deadline));
        stored.ifPresent(found -> delete(found.item(), deadline));
        return stored.filter(Catalog.Stored::isOnSale).isPresent();
    }

    void delete(Item item, long deadline) {
        change(item, Step.MARK, deadline);
        catalog.forget(item.name());
        try {
            finishDeleting(item, deadline);
        } catch (StoreUnavailableException e) {
            throw new OutcomeUnknownException(
                    "The item " + LogText.quoted(item.name())
                            + " is deleted, but some of its keys are left. Delete it again to remove them",
                    e);
        }
    }

    /** Removes a generation that was not on sale. False if its restore has ended meanwhile. */
    boolean clearAway(Item item, long deadline) {
        boolean onSale = change(item, Step.SEIZE, deadline);
        if (!onSale) {
            finishDeleting(item, deadline);
        }
        return !onSale;
    }

    /** A generation that is not stored yet. */
    Item next(String name, StockOptions options) {
        return new Item(name, Item.randomId(), traces.spread(name, options.getSegments()), options.getLimitPerBuyer());
    }

    /** Deals the units out. The item counts as having been given the total. */
    void createSegments(Item item, long units, long total, long deadline) {
        int count = item.segments().size();
        List<CompletableFuture<Reply>> steps = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            String segment = item.segments().get(i);
            long share = units / count + (i < units % count ? 1 : 0);
            steps.add(store.send(SEGMENT_CREATE, List.of(segment), List.of(share, total), deadline));
            steps.add(traces.add(item.name(), segment, deadline));
        }
        Futures.awaitHarmless(Futures.all(steps));
    }

    /** False if another generation has the item's key. */
    boolean writeKey(Item item, List<String> otherFields, long deadline) {
        List<Object> args = new ArrayList<>(List.of(item.generation(), String.join(" ", item.tags()), item.limit()));
        args.addAll(otherFields);
        return Futures.await(store.send(ITEM_CREATE, Item.key(item.name()), args, deadline))
                        .number(0)
                == 1;
    }

    /** Tells whether the generation is on sale after the step. */
    boolean change(Item item, Step step, long deadline) {
        return Futures.await(store.send(ITEM_CHANGE, Item.key(item.name()), List.of(item.generation(), step), deadline))
                        .number(0)
                == 1;
    }

    CompletableFuture<List<Reply>> deleteSegments(String name, List<String> segments, long deadline) {
        return Futures.all(segments.stream()
                .map(segment -> Futures.all(Stream.of(segment, Item.buyers(segment))
                                .map(key -> store.send(SEGMENT_DELETE, List.of(key), List.of(), deadline))
                                .toList())
                        .thenCompose(deleted -> traces.remove(name, segment, deadline)))
                .toList());
    }

    private void finishDeleting(Item item, long deadline) {
        Futures.await(deleteSegments(item.name(), item.segments(), deadline));
        change(item, Step.REMOVE, deadline);
    }
}
