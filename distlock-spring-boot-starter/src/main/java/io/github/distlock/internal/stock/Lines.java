package io.github.distlock.internal.stock;

import static java.util.Objects.requireNonNullElse;

import io.github.distlock.internal.Futures;
import io.github.distlock.internal.redis.Reply;
import io.github.distlock.internal.redis.Script;
import io.github.distlock.stock.Cart;
import io.github.distlock.stock.UnknownItemException;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Predicate;

/** What the checkout does to items: it places a cart's lines, deducts them, checks them and lowers them, all side by side. */
public final class Lines {
    private static final Script CHECK = Script.batched("stock/line-check");
    private static final Script LOWER = Script.batched("stock/restock", "stock/line-lower");

    private final StockRedis store;
    private final Catalog catalog;
    private final JointDeductions joint;

    /**
     * How many milliseconds a line's record outlasts its order's. So a last refund finds it even after an outage, and the
     * masters' clocks need not agree on when a deduction is too late.
     */
    private final long margin;

    public Lines(StockRedis store, Catalog catalog) {
        this.store = store;
        this.catalog = catalog;
        this.joint = new JointDeductions(store.clock());
        this.margin = Math.min(store.orderTtl().toMillis(), Duration.ofDays(1).toMillis());
    }

    /** For each line in turn, the segment that has its buyer's count. It changes nothing. */
    public List<String> place(Cart cart, boolean mayBeCached, long deadline) {
        return forEach(
                cart.lines().keySet(),
                name -> catalog.get(name, item -> mayBeCached && item.sellsTo(cart.buyer()), deadline)
                        .thenApply(Catalog.Cached::item)
                        .thenApply(item -> {
                            item.checkBuyer(cart.buyer());
                            return item.segments().get(item.home(cart.buyer(), cart.orderId()));
                        }));
    }

    /** Deducts each line once, and names the first that is refused. The others keep their units until they are lowered. */
    public Optional<Refusal> deduct(List<Line> lines, Instant expiry, long deadline) {
        long start = store.clock().now();
        List<Optional<Catalog.Cached>> items = forEach(lines, line -> itemOf(line, true, deadline));
        Map<Line, Deduction> deductions = new LinkedHashMap<>();
        for (int i = 0; i < lines.size(); i++) {
            Line line = lines.get(i);
            Catalog.Cached cached = items.get(i).orElse(null);
            if (cached == null) {
                return Optional.of(new Refusal(line, Refusal.Reason.GONE));
            }
            int home = cached.item().segments().indexOf(line.segment());
            List<String> keys = cached.item().keysOf(line.segment(), line.key());
            // A cart's refusal is final, so it rests on no count from before this call.
            Claim claim =
                    new Claim(home, line.quantity(), keys, line.buyer(), "", expiry.toEpochMilli() + margin, start);
            deductions.put(line, new Deduction(store, cached, claim, deadline));
        }
        return joint.run(deductions);
    }

    /** The first of these deducted lines whose units are no longer there, or whose item has been deleted or rebuilt. */
    public Optional<Line> firstLost(List<Line> lines, long deadline) {
        int lost = forEach(
                        lines,
                        line -> itemOf(line, false, deadline)
                                .thenCombine(
                                        store.send(CHECK, List.of(line.segment(), line.key()), List.of(), deadline),
                                        (item, held) -> item.isPresent() && held.number(0) == 1))
                .indexOf(false);
        return lost < 0 ? Optional.empty() : Optional.of(lines.get(lost));
    }

    /** Gives back what the line holds beyond so many units, and starts its record's TTL anew. */
    public CompletableFuture<Reply> lower(Line line, long kept, long deadline) {
        List<String> keys = List.of(line.segment(), line.key(), Item.buyers(line.segment()));
        return store.send(
                        LOWER,
                        keys,
                        List.of(kept, store.orderTtl().toMillis() + margin, requireNonNullElse(line.buyer(), "")),
                        deadline)
                .whenComplete((reply, failure) -> {
                    if (failure != null || reply.repeated() || reply.number(0) == 1) {
                        catalog.cached(line.item())
                                .ifPresent(cached -> cached.ceiling().countRestock());
                    }
                });
    }

    /** For a line that was refused as gone: throws, unless its item has a new generation in which it can be placed. */
    public void checkReplaced(Line line, long deadline) {
        catalog.checkReplaced(line.item(), line.segment(), true, deadline);
    }

    /** Empty unless the line's generation is on sale. */
    private CompletableFuture<Optional<Catalog.Cached>> itemOf(Line line, boolean mayBeCached, long deadline) {
        Predicate<Item> hasLine = item -> item.segments().contains(line.segment());
        return catalog.get(line.item(), item -> mayBeCached && hasLine.test(item), deadline)
                .handle((cached, failure) -> {
                    if (failure != null && !(Futures.cause(failure) instanceof UnknownItemException)) {
                        throw Futures.rethrow(failure);
                    }
                    return Optional.ofNullable(cached).filter(found -> hasLine.test(found.item()));
                });
    }

    private static <T, R> List<R> forEach(Collection<T> lines, Function<T, CompletableFuture<R>> read) {
        return Futures.awaitRetryable(Futures.all(lines.stream().map(read).toList()));
    }
}
