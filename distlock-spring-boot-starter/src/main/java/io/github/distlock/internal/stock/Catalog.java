package io.github.distlock.internal.stock;

import io.github.distlock.DistlockException;
import io.github.distlock.internal.Futures;
import io.github.distlock.internal.LogText;
import io.github.distlock.internal.redis.Durability;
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
    private static final Script ITEM_READ = Script.batched("stock/item-read");

    private final StockRedis store;
    private final Map<String, Cached> cache = new ConcurrentHashMap<>();

    /**
     * An item, with what this instance's calls on it share.
     *
     * @param confirmed false if the replicas may lack it. It can then be counted, but not sold
     */
    record Cached(Item item, Pulls pulls, Estimate estimate, Ceiling ceiling, boolean confirmed) {
        Cached(Item item, boolean confirmed) {
            this(
                    item,
                    new Pulls(item.segments().size()),
                    new Estimate(item.segments().size()),
                    new Ceiling(),
                    confirmed);
        }
    }

    /** What an item's key says. Its field {@code deleted} is blank if it has none. */
    record Stored(Item item, String deleted, boolean traced) {
        boolean isOnSale() {
            return deleted.isEmpty();
        }
    }

    public Catalog(StockRedis store) {
        this.store = store;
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
                if (Futures.awaitRetryable(find(name, writes, deadline)).item().isSameGeneration(item.item())) {
                    throw e;
                }
            }
        }
        while (true) {
            item = Futures.awaitRetryable(find(name, writes, deadline));
            try {
                return step.apply(item);
            } catch (SegmentGoneException e) {
                checkReplaced(name, item.item().segments().get(0), writes, deadline);
            }
        }
    }

    /** For a call that has found a segment gone: throws, unless the item now has another generation than this segment. */
    void checkReplaced(String name, String segment, boolean writes, long deadline) {
        if (Futures.awaitRetryable(find(name, writes, deadline))
                .item()
                .segments()
                .contains(segment)) {
            throw new DistlockException("Redis has lost a segment of " + LogText.quoted(name)
                    + ". Rebuild the item from your own orders with StockAdmin.restore");
        }
    }

    /** The item for a sale. It is read from Redis, unless the cached one will do. */
    CompletableFuture<Cached> get(String name, Predicate<Item> willDo, long deadline) {
        Cached known = cache.get(name);
        return known != null && known.confirmed() && willDo.test(known.item())
                ? CompletableFuture.completedFuture(known)
                : find(name, true, deadline);
    }

    CompletableFuture<Optional<Stored>> read(String name, boolean writes, long deadline) {
        Script read = ITEM_READ.with(writes ? store.durability() : Durability.NONE);
        return store.redis()
                .repeatable(read, Item.key(name), List.of(), deadline)
                .thenApply(reply -> reply.size() == 0
                        ? Optional.empty()
                        : Optional.of(new Stored(
                                new Item(
                                        name,
                                        reply.text(0),
                                        List.of(reply.text(1).split(" ")),
                                        (int) reply.number(2)),
                                reply.text(3),
                                reply.number(4) == 1)));
    }

    Optional<Cached> cached(String name) {
        return Optional.ofNullable(cache.get(name));
    }

    Cached remember(Item item, boolean confirmed) {
        if (cache.size() >= CACHED) {
            cache.clear();
        }
        return cache.compute(
                item.name(),
                (name, known) ->
                        known != null && known.item().isSameGeneration(item) && (known.confirmed() || !confirmed)
                                ? known
                                : new Cached(item, confirmed));
    }

    void forget(String name) {
        cache.remove(name);
    }

    private CompletableFuture<Cached> find(String name, boolean writes, long deadline) {
        return read(name, writes, deadline).thenApply(stored -> {
            if (stored.isPresent() && stored.get().isOnSale()) {
                if (!stored.get().traced()) {
                    new Traces(store).list(stored.get().item(), store.deadline());
                }
                return remember(stored.get().item(), writes || store.durability() == Durability.NONE);
            }
            forget(name);
            throw new UnknownItemException(
                    stored.isPresent() && stored.get().deleted().equals(RESTORING)
                            ? "The item " + LogText.quoted(name)
                                    + " is being restored. If that has died, restore it again"
                            : "There is no item " + LogText.quoted(name) + ". Create it first");
        });
    }
}
