package io.github.distlock.internal.stock;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.github.distlock.internal.Futures;
import io.github.distlock.internal.LogText;
import io.github.distlock.internal.redis.Durability;
import io.github.distlock.internal.redis.Reply;
import io.github.distlock.internal.redis.Script;
import io.github.distlock.stock.UnknownItemException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Predicate;

/**
 * Finds items, and remembers them. Each generation has segments of its own, so a cached item can at worst point at segments
 * that are gone.
 */
public final class Catalog {
    /** The value of an item's field {@code deleted} while a restore fills its segments. */
    static final String RESTORING = "restoring";

    private static final int CACHED = 10_000;
    static final Script ITEM_READ = Script.batched("stock/item-read");

    private static final Script SEGMENT_KEEP = Script.load("stock/segment-keep");

    private final StockContext context;
    private final Map<String, Cached> cache = new ConcurrentHashMap<>();

    /**
     * An item, with what this instance's calls on it share.
     *
     * @param confirmed false if the replicas may lack it. It can then be counted, but not sold
     */
    record Cached(Item item, Deduction.Queues queues, Estimate estimate, Scans scans, boolean confirmed) {
        static Cached of(Item item, boolean confirmed) {
            int segments = item.segments().size();
            return new Cached(item, new Deduction.Queues(segments), new Estimate(segments), new Scans(), confirmed);
        }
    }

    /** What an item's key says. Its field {@code deleted} is blank if it has none. */
    record Stored(Item item, String deleted, boolean indexed) {
        static Optional<Stored> of(String name, Reply reply) {
            if (reply.text(1).isEmpty()) {
                return Optional.empty();
            }
            Item item = Item.of(
                    name,
                    reply.text(0),
                    List.of(reply.text(1).split(" ")),
                    (int) reply.number(2),
                    SaleWindow.parse(reply.text(6)));
            return Optional.of(new Stored(item, reply.text(3), reply.number(4) == 1));
        }

        boolean isOnSale() {
            return deleted.isEmpty();
        }
    }

    public Catalog(StockContext context) {
        this.context = context;
    }

    /** Runs a step on the item, and again on its present generation if the step finds a segment gone. */
    <T> CompletableFuture<T> with(
            String name, boolean writes, long deadline, Function<Cached, CompletableFuture<T>> step) {
        Cached item = cache.get(name);
        if (item == null || (writes && !item.confirmed())) {
            return withPresent(name, writes, deadline, step);
        }
        CompletableFuture<T> first = Futures.attempt(() -> step.apply(item));
        return first.exceptionallyCompose(failure -> {
            if (Futures.cause(failure) instanceof SegmentGoneException) {
                cache.remove(name, item);
                return withPresent(name, writes, deadline, step);
            }
            // A refusal may rest on the limit of a generation that is gone.
            return Futures.cause(failure) instanceof IllegalArgumentException
                    ? Futures.retryable(find(name, writes, deadline))
                            .thenCompose(found -> found.item().isSameGeneration(item.item())
                                    ? first
                                    : withPresent(name, writes, deadline, step))
                    : first;
        });
    }

    private <T> CompletableFuture<T> withPresent(
            String name, boolean writes, long deadline, Function<Cached, CompletableFuture<T>> step) {
        return Futures.retryable(find(name, writes, deadline))
                .thenCompose(item -> Futures.recover(
                        step.apply(item),
                        SegmentGoneException.class,
                        gone -> checkReplaced(name, item.item().segments().get(0), writes, deadline)
                                .thenCompose(replaced -> withPresent(name, writes, deadline, step))));
    }

    /** For a call that has found a segment gone: fails, unless the item now has another generation than this segment. */
    CompletableFuture<?> checkReplaced(String name, String segment, boolean writes, long deadline) {
        return Futures.retryable(find(name, writes, deadline)).thenAccept(found -> {
            if (found.item().segments().contains(segment)) {
                throw new SegmentLostException(name);
            }
        });
    }

    /** The item for a sale. It is read from Redis, unless the cached one will do. */
    CompletableFuture<Cached> get(String name, Predicate<Item> willDo, long deadline) {
        Cached known = cache.get(name);
        return known != null && known.confirmed() && willDo.test(known.item())
                ? CompletableFuture.completedFuture(known)
                : find(name, true, deadline);
    }

    CompletableFuture<Optional<Stored>> read(String name, boolean writes, long deadline) {
        Script read = ITEM_READ.with(writes ? context.durability() : Durability.NONE);
        return context.store().run(read, Item.key(name), List.of(), deadline).thenApply(reply -> {
            if (!reply.text(5).isEmpty()) {
                forget(name);
                throw Refusals.foreign(name);
            }
            return Stored.of(name, reply);
        });
    }

    /** Takes the TTL off a new generation. That comes before its first sale, and before it is indexed. */
    CompletableFuture<?> keep(Stored stored, long deadline) {
        Item item = stored.item();
        return stored.indexed()
                ? completedFuture(true)
                : Futures.retryable(Futures.all(item.segments().stream()
                                .map(segment -> context.send(SEGMENT_KEEP, List.of(segment), List.of(), deadline))
                                .toList())
                        .thenCompose(kept -> ItemStep.KEEP.take(context, item, deadline)));
    }

    Optional<Cached> cached(String name) {
        return Optional.ofNullable(cache.get(name));
    }

    Cached remember(Item item, boolean confirmed) {
        if (cache.size() >= CACHED) {
            cache.clear();
        }
        Predicate<Cached> willDo = known -> known.item().isSameGeneration(item) && (known.confirmed() || !confirmed);
        return cache.compute(
                item.name(), (name, known) -> known != null && willDo.test(known) ? known : Cached.of(item, confirmed));
    }

    void forget(String name) {
        cache.remove(name);
    }

    private CompletableFuture<Cached> find(String name, boolean writes, long deadline) {
        return read(name, writes, deadline).thenCompose(stored -> {
            if (stored.isPresent() && stored.get().isOnSale()) {
                Item item = stored.get().item();
                CompletableFuture<?> kept = keep(stored.get(), deadline);
                if (!stored.get().indexed()) {
                    kept.thenRun(() -> new SegmentIndex(context).list(item, context.deadline()));
                }
                return writes
                        ? kept.thenApply(done -> remember(item, true))
                        : completedFuture(
                                remember(item, stored.get().indexed() && context.durability() == Durability.NONE));
            }
            forget(name);
            throw stored.isPresent() && stored.get().deleted().equals(RESTORING)
                    ? new UnknownItemException("The item " + LogText.quoted(name)
                            + " is being restored. If the restore was interrupted, run it again")
                    : Refusals.unknown(name);
        });
    }
}
