package io.github.distlock.internal.stock;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.github.distlock.internal.Futures;
import io.github.distlock.internal.LogText;
import io.github.distlock.internal.redis.Reply;
import io.github.distlock.internal.redis.Script;
import io.github.distlock.stock.StockOptions;
import io.github.distlock.stock.StockOrder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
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

    private final StockContext context;
    private final Generations generations;
    private final Item item;

    Restoration(StockContext context, Catalog catalog, String name, StockOptions options) {
        this.context = context;
        this.generations = new Generations(context, catalog);
        this.item = generations.next(name, options);
    }

    CompletableFuture<?> run(long total, List<StockOrder> sold) {
        long left = Checks.unitsLeft(item.name(), total, item.limit(), sold);
        Queue<List<StockOrder>> chunks = new ConcurrentLinkedQueue<>();
        for (List<StockOrder> orders :
                sold.stream().collect(Collectors.groupingBy(item::home)).values()) {
            for (int from = 0; from < orders.size(); from += CHUNK) {
                chunks.add(orders.subList(from, Math.min(from + CHUNK, orders.size())));
            }
        }
        String name = LogText.quoted(item.name());
        return generations
                .read(item.name(), deadline())
                .thenCompose(old -> isWhole(old).thenCompose(whole -> {
                    if (whole) {
                        throw Refusals.existsWhole(item.name());
                    }
                    CompletableFuture<Boolean> filled = ifTrue(takeKey(old), () -> fill(left, total, chunks));
                    return Futures.halfway(filled, () -> "The restore of " + name + " was cut short. Run it again");
                }))
                .thenCompose(onSale -> {
                    Assert.state(
                            onSale,
                            () -> "The restore of " + name
                                    + " was overtaken: the item was created, deleted, restored or lost again meanwhile");
                    return generations.announce(item, deadline());
                });
    }

    /** Stops all sales first. False if another generation has gone on sale. */
    private CompletableFuture<Boolean> takeKey(Optional<Catalog.Stored> old) {
        CompletableFuture<Boolean> free = generations
                .mark(old.filter(Catalog.Stored::isOnSale), deadline())
                .thenCompose(marked -> old.isEmpty()
                        ? completedFuture(true)
                        : generations.clearAway(old.get().item(), deadline()));
        return ifTrue(
                free,
                () -> generations
                        .deleteStrays(item.name(), deadline())
                        .thenCompose(done -> generations.writeKey(
                                item, Duration.ZERO, List.of("deleted", Catalog.RESTORING), deadline())));
    }

    /** False if the key has been taken away. */
    private CompletableFuture<Boolean> fill(long left, long total, Queue<List<StockOrder>> chunks) {
        Stream<CompletableFuture<Boolean>> lanes =
                Stream.generate(() -> load(chunks)).limit(UNDER_WAY);
        CompletableFuture<Boolean> loaded = generations
                .createSegments(item, left, total, Duration.ZERO, deadline())
                .thenCompose(created -> Futures.all(lanes.toList()))
                .thenApply(each -> !each.contains(false));
        return ifTrue(loaded, () -> ItemStep.PUBLISH.take(context, item, deadline()))
                .thenCompose(onSale -> generations
                        .deleteSegments(onSale ? List.of() : item.segments(), deadline())
                        .thenApply(deleted -> onSale));
    }

    private CompletableFuture<Boolean> isWhole(Optional<Catalog.Stored> old) {
        if (old.isEmpty() || !old.get().isOnSale()) {
            return completedFuture(false);
        }
        Segments segments =
                new Segments(context.store(), Catalog.Cached.of(old.get().item(), true), deadline());
        return Futures.recover(
                segments.scan(context.durability()).thenApply(scan -> true),
                SegmentGoneException.class,
                gone -> completedFuture(false));
    }

    /** Loads one chunk after another. False if a segment has been deleted. After that or a failure, no more chunks are sent. */
    private CompletableFuture<Boolean> load(Queue<List<StockOrder>> chunks) {
        List<StockOrder> chunk = chunks.poll();
        return chunk == null
                ? completedFuture(true)
                : send(item.segments().get(item.home(chunk.get(0))), chunk)
                        .thenCompose(reply -> reply.text(0).equals("LOADED") ? load(chunks) : completedFuture(false))
                        .whenComplete((loaded, failure) -> chunks.clear());
    }

    private CompletableFuture<Reply> send(String segment, List<StockOrder> orders) {
        List<String> keys = new ArrayList<>(List.of(segment, Item.buyers(segment)));
        List<Object> args = new ArrayList<>(List.of(context.orderTtl().toMillis(), item.limit()));
        for (StockOrder order : orders) {
            keys.add(Item.record(segment, order));
            keys.add(Item.mark(segment, order));
            args.add(order.quantity());
            args.add(requireNonNullElse(order.buyer(), ""));
        }
        return context.send(LOAD, keys, args, deadline());
    }

    private long deadline() {
        return context.deadline();
    }

    private static CompletableFuture<Boolean> ifTrue(
            CompletableFuture<Boolean> step, Supplier<CompletableFuture<Boolean>> next) {
        return step.thenCompose(done -> done ? next.get() : step);
    }
}
