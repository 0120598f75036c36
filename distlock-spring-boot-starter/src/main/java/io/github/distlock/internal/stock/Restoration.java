package io.github.distlock.internal.stock;

import static java.util.Objects.requireNonNullElse;

import io.github.distlock.OutcomeUnknownException;
import io.github.distlock.StoreUnavailableException;
import io.github.distlock.internal.Futures;
import io.github.distlock.internal.LogText;
import io.github.distlock.internal.redis.Reply;
import io.github.distlock.internal.redis.Script;
import io.github.distlock.stock.StockOptions;
import io.github.distlock.stock.StockOrder;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;

/**
 * Rebuilds an item as a new generation. The item's key names that generation from the start, but counts as deleted until
 * the end. So nothing sells meanwhile, and whoever comes next clears a dead restore away as it would a dead deletion.
 * Each step has a deadline of its own, since there can be millions of orders.
 */
final class Restoration {
    /** Few enough orders for one script, and scripts at a time, that other calls hardly wait. */
    private static final int CHUNK = 250;

    private static final int UNDER_WAY = 8;
    private static final Script LOAD = Script.load("stock/orders-load");

    private final StockRedis store;
    private final Catalog catalog;
    private final Generations generations;
    private final Item item;

    private record Identity(String orderId, @Nullable String buyer) {}

    Restoration(StockRedis store, Catalog catalog, String name, StockOptions options) {
        this.store = store;
        this.catalog = catalog;
        this.generations = new Generations(store, catalog);
        this.item = generations.next(name, options);
    }

    void run(long total, List<StockOrder> sold) {
        long left = unitsLeft(total, sold);
        Optional<Catalog.Stored> old = Futures.awaitRetryable(catalog.read(item.name(), true, store.deadline()));
        if (old.isPresent() && old.get().isOnSale() && isWhole(old.get().item())) {
            throw new IllegalStateException("The item " + LogText.quoted(item.name())
                    + " exists whole, so it was not restored. Delete it first if its counts are wrong");
        }
        try {
            if (!takeKey(old) || !fill(left, total, sold)) {
                throw new IllegalStateException("The restore of " + LogText.quoted(item.name())
                        + " was overtaken: the item was created, deleted, restored or lost again meanwhile");
            }
        } catch (StoreUnavailableException e) {
            throw new OutcomeUnknownException(
                    "The restore of " + LogText.quoted(item.name()) + " was cut short. Run it again", e);
        }
        generations.announce(item, store.deadline());
    }

    /** Checks the orders, before anything is changed. */
    private long unitsLeft(long total, List<StockOrder> sold) {
        Set<Identity> seen = new HashSet<>();
        long left = total;
        for (StockOrder order : sold) {
            Assert.isTrue(
                    order.item().equals(item.name()),
                    () -> name(order) + " is for another item, " + LogText.quoted(order.item()));
            Assert.isTrue(
                    seen.add(new Identity(order.orderId(), order.buyer())), () -> name(order) + " is listed twice");
            item.checkBuyer(order.buyer());
            left -= order.quantity();
            Assert.isTrue(left >= 0, () -> "The orders add up to more than the total of " + total + " units");
        }
        return left;
    }

    /** Stops all sales first. False if another generation has gone on sale. */
    private boolean takeKey(Optional<Catalog.Stored> old) {
        old.filter(Catalog.Stored::isOnSale)
                .ifPresent(broken -> Futures.await(ItemStep.MARK.take(store, broken.item(), store.deadline())));
        if (old.isPresent() && !generations.clearAway(old.get().item(), store.deadline())) {
            return false;
        }
        generations.deleteStrays(item.name(), store.deadline());
        return generations.writeKey(item, List.of("deleted", Catalog.RESTORING), store.deadline());
    }

    /** False if the key has been taken away. */
    private boolean fill(long left, long total, List<StockOrder> sold) {
        generations.createSegments(item, left, total, store.deadline());
        boolean onSale = load(sold) && Futures.await(ItemStep.PUBLISH.take(store, item, store.deadline()));
        if (!onSale) {
            Futures.await(generations.deleteSegments(item.segments(), store.deadline()));
        }
        return onSale;
    }

    private boolean isWhole(Item old) {
        try {
            new Segments(store.redis(), new Catalog.Cached(old, true), store.deadline()).scan(store.durability());
            return true;
        } catch (SegmentGoneException e) {
            return false;
        }
    }

    /** False if a segment has been deleted. */
    private boolean load(List<StockOrder> sold) {
        Deque<CompletableFuture<Reply>> underWay = new ArrayDeque<>();
        for (Map.Entry<Integer, List<StockOrder>> home :
                sold.stream().collect(Collectors.groupingBy(item::home)).entrySet()) {
            List<StockOrder> orders = home.getValue();
            for (int from = 0; from < orders.size(); from += CHUNK) {
                if (underWay.size() == UNDER_WAY && !isLoaded(underWay.remove())) {
                    return false;
                }
                underWay.add(send(
                        item.segments().get(home.getKey()),
                        orders.subList(from, Math.min(from + CHUNK, orders.size()))));
            }
        }
        return underWay.stream().allMatch(Restoration::isLoaded);
    }

    private CompletableFuture<Reply> send(String segment, List<StockOrder> orders) {
        List<String> keys = new ArrayList<>(List.of(segment, Item.buyers(segment)));
        List<Object> args = new ArrayList<>(List.of(store.orderTtl().toMillis(), item.limit()));
        for (StockOrder order : orders) {
            keys.add(Item.record(segment, order));
            keys.add(Item.mark(segment, order));
            args.add(order.quantity());
            args.add(requireNonNullElse(order.buyer(), ""));
        }
        return store.send(LOAD, keys, args, store.deadline());
    }

    private static boolean isLoaded(CompletableFuture<Reply> chunk) {
        return Futures.await(chunk).text(0).equals("LOADED");
    }

    private static String name(StockOrder order) {
        return "The order " + LogText.quoted(order.orderId());
    }
}
