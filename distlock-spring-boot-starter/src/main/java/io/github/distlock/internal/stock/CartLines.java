package io.github.distlock.internal.stock;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.github.distlock.internal.Futures;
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
import org.jspecify.annotations.Nullable;

/** What the checkout does to items: it places a cart's lines, deducts them, checks them and lowers them, all side by side. */
public record CartLines(StockContext context, Catalog catalog) {
    private static final Script CHECK = Script.batched("stock/line-check");
    private static final Script LOOK = Script.batched("stock/window", "stock/line-look");
    private static final Script LOWER = Script.batched("stock/restock", "stock/line-lower");

    /** For each line in turn, the segment that has its buyer's count. It changes nothing. */
    public CompletableFuture<List<String>> place(Cart cart, boolean mayBeCached, long deadline) {
        return forEach(
                cart.lines().keySet(),
                name -> catalog.get(name, item -> mayBeCached && item.sellsTo(cart.buyer()), deadline)
                        .thenApply(Catalog.Cached::item)
                        .thenApply(item -> {
                            item.checkBuyer(cart.buyer());
                            return item.segments().get(item.home(cart.buyer(), cart.orderId()));
                        }));
    }

    /**
     * Counts what the line's item has for it, and changes nothing.
     *
     * @param enough the other segments are not read if its home has so many units
     */
    public CompletableFuture<Supply> look(CartLine line, long enough, long deadline) {
        Catalog.Cached cached = catalog.cached(line.item())
                .filter(found -> found.item().segments().contains(line.segment()))
                .orElse(null);
        if (cached == null) {
            return completedFuture(Supply.unknown(line));
        }
        int limit = cached.item().limit();
        List<String> keys = List.of(line.segment(), Item.buyers(line.segment()));
        return context.send(
                        LOOK,
                        keys,
                        List.of(
                                limit == 0 ? "" : requireNonNullElse(line.buyer(), ""),
                                cached.item().window().text()),
                        deadline)
                .thenCompose(reply -> {
                    long units = reply.number(0);
                    if (units < 0) {
                        return completedFuture(Supply.unknown(line));
                    } else if (reply.number(2) == 0) {
                        return completedFuture(new Supply(line, units, Deduction.Result.NOT_ON_SALE));
                    } else if (limit > 0 && reply.number(1) + line.quantity() > limit) {
                        return completedFuture(new Supply(line, units, Deduction.Result.LIMIT_REACHED));
                    } else if (units >= enough || cached.item().segments().size() == 1) {
                        return completedFuture(supply(line, units, units));
                    }
                    Scan earlier = cached.scans().last();
                    return cached.scans()
                            .next(context, cached, deadline)
                            .thenApply(later -> supply(
                                    line,
                                    later.total(),
                                    earlier == null ? Long.MAX_VALUE : earlier.mostLeftBefore(later)));
                });
    }

    private static Supply supply(CartLine line, long units, long most) {
        return new Supply(line, units, most < line.quantity() ? Deduction.Result.SOLD_OUT : null);
    }

    /**
     * Deducts each line once, and names the first that is refused. The others keep their units until they are lowered.
     *
     * @param until by the clock of a line's master, the last time at which it may sell
     */
    public CompletableFuture<Optional<RefusedLine>> deduct(List<CartLine> lines, Instant until, long deadline) {
        return forEach(lines, line -> itemOf(line, true, deadline)).thenCompose(items -> {
            Map<CartLine, Deduction> deductions = new LinkedHashMap<>();
            for (int i = 0; i < lines.size(); i++) {
                CartLine line = lines.get(i);
                Catalog.Cached cached = items.get(i).orElse(null);
                if (cached == null) {
                    return completedFuture(RefusedLine.of(line, Deduction.Result.GONE));
                }
                int home = cached.item().segments().indexOf(line.segment());
                List<String> keys = cached.item().keysOf(line.segment(), line.key());

                DeductRequest request = new DeductRequest(
                        home,
                        line.quantity(),
                        keys,
                        line.buyer(),
                        "",
                        until.toEpochMilli(),
                        cached.item().window());
                deductions.put(line, new Deduction(context, cached, request, deadline));
            }
            return firstRefused(deductions);
        });
    }

    /** The lines behind it are not waited for. They gather no units if its home has refused it. */
    private static CompletableFuture<Optional<RefusedLine>> firstRefused(Map<CartLine, Deduction> deductions) {
        CompletableFuture<Optional<RefusedLine>> byHomes = completedFuture(Optional.empty());
        CompletableFuture<Optional<RefusedLine>> inTheEnd = byHomes;
        for (Map.Entry<CartLine, Deduction> each : deductions.entrySet()) {
            CompletableFuture<Deduction.Result> first =
                    unlessGone(each.getValue().begin());
            CompletableFuture<Deduction.Result> last = first.thenCombine(
                            byHomes, (result, earlier) -> result == Deduction.Result.SHORT && earlier.isEmpty())
                    .thenCompose(gathers -> gathers ? unlessGone(each.getValue().gather()) : first);
            byHomes = orRefused(byHomes, each.getKey(), first);
            inTheEnd = orRefused(inTheEnd, each.getKey(), last);
        }
        return inTheEnd;
    }

    private static CompletableFuture<Optional<RefusedLine>> orRefused(
            CompletableFuture<Optional<RefusedLine>> earlier,
            CartLine line,
            CompletableFuture<Deduction.Result> result) {
        return earlier.thenCompose(
                found -> found.isPresent() ? earlier : result.thenApply(ended -> RefusedLine.of(line, ended)));
    }

    private static CompletableFuture<Deduction.Result> unlessGone(CompletableFuture<Deduction.Result> step) {
        return Futures.recover(step, SegmentGoneException.class, gone -> completedFuture(Deduction.Result.GONE));
    }

    /** The first of these deducted lines whose units are no longer there, or whose item has been deleted or rebuilt. */
    public CompletableFuture<Optional<CartLine>> firstLost(List<CartLine> lines, long deadline) {
        Function<CartLine, CompletableFuture<Boolean>> isHeld = line -> itemOf(line, false, deadline)
                .thenCombine(
                        context.send(CHECK, List.of(line.segment(), line.key()), List.of(soldLife()), deadline),
                        (item, held) -> item.isPresent() && held.number(0) == 1);
        return forEach(lines, isHeld)
                .thenApply(
                        held -> held.contains(false) ? Optional.of(lines.get(held.indexOf(false))) : Optional.empty());
    }

    /**
     * Gives back what the line holds beyond so many units, and starts its record's TTL anew. False if its segment is gone.
     *
     * @param until null for a sold line, whose record outlasts its order's by up to a day, so that a last refund finds it even after an outage.
     *     Any other stays only for as long as a deduction can still arrive
     */
    public CompletableFuture<Boolean> lower(CartLine line, long kept, @Nullable Instant until, long deadline) {
        List<String> keys =
                List.of(line.segment(), line.key(), Item.buyers(line.segment()), Item.frozen(line.segment()));
        return context.send(
                        LOWER,
                        keys,
                        List.of(
                                kept,
                                soldLife(),
                                requireNonNullElse(line.buyer(), ""),
                                until == null ? "" : until.toEpochMilli()),
                        deadline)
                .thenApply(reply -> reply.number(0) != -1);
    }

    /** For a line that was refused as gone: fails, unless its item has a new generation in which it can be placed. */
    public CompletableFuture<?> checkReplaced(Optional<CartLine> line, long deadline) {
        return line.isEmpty()
                ? completedFuture(true)
                : catalog.checkReplaced(line.get().item(), line.get().segment(), true, deadline);
    }

    private long soldLife() {
        return context.orderTtl().toMillis()
                + Math.min(context.orderTtl().toMillis(), Duration.ofDays(1).toMillis());
    }

    /** Empty unless the line's generation is on sale. */
    private CompletableFuture<Optional<Catalog.Cached>> itemOf(CartLine line, boolean mayBeCached, long deadline) {
        Predicate<Item> hasLine = item -> item.segments().contains(line.segment());
        return catalog.get(line.item(), item -> mayBeCached && hasLine.test(item), deadline)
                .handle((cached, failure) -> {
                    if (failure != null && !(Futures.cause(failure) instanceof UnknownItemException)) {
                        throw Futures.rethrow(failure);
                    }
                    return Optional.ofNullable(cached).filter(found -> hasLine.test(found.item()));
                });
    }

    private static <T, R> CompletableFuture<List<R>> forEach(
            Collection<T> lines, Function<T, CompletableFuture<R>> read) {
        return Futures.retryable(Futures.all(lines.stream().map(read).toList()));
    }
}
