package io.github.distlock.internal.stock;

import static java.util.concurrent.CompletableFuture.completedFuture;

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
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Makes and removes the generations of items. One goes on sale only once all its segments exist. Its keys have a TTL until it is {@linkplain Catalog#keep kept}, so a client that dies leaves nothing. */
record Generations(StockContext context, Catalog catalog) {
    private static final long CLEAN_UP_TIME = Duration.ofMinutes(1).toNanos();
    private static final Duration UNKEPT = Duration.ofHours(1);
    private static final Script ITEM_CREATE = Script.load("stock/item-create");
    private static final Script SEGMENT_CREATE = Script.load("stock/segment-create");
    static final Script SEGMENT_DELETE = Script.load("stock/segment-delete");

    CompletableFuture<Boolean> create(String name, long units, StockOptions options, long deadline) {
        return read(name, deadline)
                .thenCompose(old -> old.isEmpty()
                        ? completedFuture(true)
                        : old.get().isOnSale()
                                ? catalog.keep(old.get(), deadline).thenApply(kept -> false)
                                : clearAway(old.get().item(), deadline))
                // Not on an I/O thread, since choosing the slots takes a moment.
                .thenComposeAsync(
                        free -> free ? create(next(name, options), units, deadline) : completedFuture(false),
                        context.clock()::offload);
    }

    private CompletableFuture<Boolean> create(Item item, long units, long deadline) {
        CompletableFuture<Boolean> written =
                // The segments outlast the key, so whoever finds the key can still keep them.
                createSegments(item, units, units, UNKEPT.multipliedBy(2), deadline)
                        .thenCompose(done -> writeKey(item, UNKEPT, List.of(), deadline));
        return Futures.recover(written, StoreUnavailableException.class, e -> {
                    // No item names these segments, and a caller that tries again would leave more each time.
                    deleteSegments(item.segments(), deadline + CLEAN_UP_TIME);
                    return written;
                })
                .thenCompose(created -> created
                        ? Futures.halfway(
                                        catalog.keep(new Catalog.Stored(item, "", false), deadline),
                                        () -> "The item " + LogText.quoted(item.name())
                                                + " may not last. Create it again")
                                .thenCompose(kept -> announce(item, deadline))
                                .thenApply(listed -> true)
                        : deleteSegments(item.segments(), deadline)
                                .thenApply(deleted -> {
                                    catalog.forget(item.name());
                                    return false;
                                })
                                .thenCompose(lost -> keepRivals(item.name(), deadline)));
    }

    /** Another creation has won, and may have died since. Gives false. */
    private CompletableFuture<Boolean> keepRivals(String name, long deadline) {
        return read(name, deadline)
                .thenCompose(rival -> rival.isEmpty()
                        ? completedFuture(false)
                        : catalog.keep(rival.get(), deadline).thenApply(kept -> false));
    }

    CompletableFuture<Boolean> delete(String name, long deadline) {
        Supplier<String> advice = () -> "The item " + LogText.quoted(name)
                + " is deleted, but some of its keys may be left. Delete it again to remove them";
        return read(name, deadline)
                .thenCompose(stored -> mark(stored, deadline).thenCompose(marked -> {
                    catalog.forget(name);
                    CompletableFuture<?> removed = stored.isEmpty()
                            ? completedFuture(true)
                            : finishDeleting(stored.get().item(), deadline);
                    return Futures.halfway(removed.thenCompose(done -> deleteStrays(name, deadline)), advice)
                            .thenApply(done ->
                                    stored.filter(Catalog.Stored::isOnSale).isPresent());
                }));
    }

    /** Takes the generation off sale, if there is one. */
    CompletableFuture<Boolean> mark(Optional<Catalog.Stored> stored, long deadline) {
        return stored.isEmpty()
                ? completedFuture(false)
                : ItemStep.MARK.take(context, stored.get().item(), deadline);
    }

    CompletableFuture<Optional<Catalog.Stored>> read(String name, long deadline) {
        return Futures.retryable(catalog.read(name, true, deadline));
    }

    /** Removes the segments of the item's dead generations. They are searched before its key is read, so a new one is spared. */
    CompletableFuture<?> deleteStrays(String name, long deadline) {
        SegmentIndex index = new SegmentIndex(context);
        return index.search(name, deadline).thenCompose(found -> {
            if (found.isEmpty()) {
                return completedFuture(List.of());
            }
            return read(name, deadline).thenCompose(stored -> {
                List<String> present =
                        stored.map(each -> each.item().segments()).orElse(List.of());
                List<String> dead = found.stream()
                        .map(SegmentIndex.Entry::segment)
                        .filter(key -> !present.contains(key))
                        .distinct()
                        .toList();
                return deleteSegments(dead, deadline).thenCompose(deleted -> index.remove(found, dead, deadline));
            });
        });
    }

    /** Removes a generation that was not on sale. False if its restore has ended meanwhile. */
    CompletableFuture<Boolean> clearAway(Item item, long deadline) {
        return ItemStep.SEIZE
                .take(context, item, deadline)
                .thenCompose(onSale -> onSale ? completedFuture(false) : finishDeleting(item, deadline));
    }

    /** A generation that is not stored yet. */
    Item next(String name, StockOptions options) {
        return Item.of(
                name,
                context.newId(),
                spread(options.getSegments()),
                options.getLimitPerBuyer(),
                SaleWindow.of(options));
    }

    /** Deals the units out. The item counts as having been given the total. A life of zero has no end. */
    CompletableFuture<?> createSegments(Item item, long units, long total, Duration life, long deadline) {
        int count = item.segments().size();
        List<CompletableFuture<Reply>> created = new ArrayList<>();
        for (String segment : item.segments()) {
            long share = units / count + (created.size() < units % count ? 1 : 0);
            created.add(context.send(
                    SEGMENT_CREATE,
                    List.of(segment),
                    List.of(share, total, context.orderTtl().toMillis(), life.toMillis()),
                    deadline));
        }
        return Futures.retryable(Futures.all(created));
    }

    /** False if another generation has the item's key. */
    CompletableFuture<Boolean> writeKey(Item item, Duration life, List<String> otherFields, long deadline) {
        List<Object> args = new ArrayList<>(
                List.of(item.generation(), life.toMillis(), String.join(" ", item.tags()), item.limit()));
        if (!item.window().equals(SaleWindow.ALWAYS)) {
            args.addAll(List.of("window", item.window().text()));
        }
        args.addAll(otherFields);
        return context.send(ITEM_CREATE, Item.key(item.name()), args, deadline)
                .thenApply(reply -> reply.number(0) == 1);
    }

    /** For a generation that has just gone on sale. */
    CompletableFuture<?> announce(Item item, long deadline) {
        catalog.remember(item, true);
        return new SegmentIndex(context).list(item, deadline);
    }

    CompletableFuture<List<Reply>> deleteSegments(List<String> segments, long deadline) {
        return Futures.all(segments.stream()
                .flatMap(segment -> Stream.of(segment, Item.buyers(segment)))
                .map(key -> context.send(SEGMENT_DELETE, List.of(key), List.of(), deadline))
                .toList());
    }

    private CompletableFuture<Boolean> finishDeleting(Item item, long deadline) {
        return deleteSegments(item.segments(), deadline)
                .thenCompose(deleted -> ItemStep.REMOVE.take(context, item, deadline))
                .thenApply(removed -> true);
    }

    /** Hash tags that go round the masters. */
    private List<String> spread(int count) {
        List<List<Integer>> masters = context.store().slotsByMaster(IntStream.range(0, Slots.COUNT));
        RandomGenerator random = context.random();
        int first = random.nextInt(masters.size());
        return IntStream.range(first, first + count)
                .mapToObj(i -> masters.get(i % masters.size()))
                .map(slots -> Slots.tag(slots.get(random.nextInt(slots.size()))))
                .toList();
    }
}
