package io.github.distlock.internal.checkout;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import io.github.distlock.OutcomeUnknownException;
import io.github.distlock.StoreUnavailableException;
import io.github.distlock.internal.Futures;
import io.github.distlock.internal.LogText;
import io.github.distlock.internal.stock.CartLine;
import io.github.distlock.internal.stock.CartLines;
import io.github.distlock.internal.stock.Deduction;
import io.github.distlock.internal.stock.Refusals;
import io.github.distlock.internal.stock.RefusedLine;
import io.github.distlock.internal.stock.StockContext;
import io.github.distlock.internal.stock.Supply;
import io.github.distlock.stock.Cart;
import io.github.distlock.stock.UnknownItemException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** Takes a cart from its record, through its lines, to RESERVED or a refusal. */
record Reservations(StockContext context, Orders orders, CartLines lines, Settlement settlement, Demand demand) {
    /** An attempt that is void, since an item had changed under the cache, is rolled back. The next one reads all its items. */
    CompletableFuture<Order> reserve(Cart cart, Duration hold, boolean first, long deadline) {
        if (!first && context.clock().now() >= deadline) {
            String name = LogText.quoted(cart.orderId());
            throw new StoreUnavailableException(
                    "The cart " + name + " was not reserved in time (distlock.lua.timeout)", null);
        }
        String attempt = context.newId();
        return attempt(cart, attempt, hold, first, deadline)
                .whenComplete((order, failure) -> {
                    if (failure != null && Futures.cause(failure) instanceof OutcomeUnknownException) {
                        orders.abandon(cart.orderId(), attempt);
                    }
                })
                .thenCompose(order -> order.checkedAgainst(cart).phase() != Phase.VOID && order.phase() != Phase.UNKNOWN
                        ? completedFuture(order)
                        : rollBack(order, attempt, deadline)
                                .thenCompose(done -> order.answerTo(attempt)
                                        .map(CompletableFuture::completedFuture)
                                        .orElseGet(() -> reserve(cart, hold, false, deadline))));
    }

    /** The order once it is no longer pending. Several clients may finish one, and the first to reach its record decides. */
    CompletableFuture<Order> finish(Order order, long deadline) {
        return finish(order, List.of(), deadline);
    }

    private CompletableFuture<Order> finish(Order order, List<Supply> supplies, long deadline) {
        if (order.phase() != Phase.PENDING) {
            return completedFuture(order);
        }
        CompletableFuture<Optional<RefusedLine>> taken = completedFuture(Optional.empty());
        for (List<CartLine> turn : demand.turns(order, supplies)) {
            taken = taken.thenCompose(refusal -> refusal.isPresent()
                    ? completedFuture(refusal)
                    : lines.deduct(turn, order.lastDeduction(context.orderTtl()), deadline));
        }
        CompletableFuture<Order> decided = taken.thenCompose(refusal -> {
            Optional<CartLine> refused = refusal.filter(why -> why.reason() != Deduction.Result.CANCELLED)
                    .map(RefusedLine::line);
            return orders.decide(
                    order, refusal.map(Reservations::phaseAfter).orElse(Phase.RESERVED), refused, deadline);
        });
        return Futures.halfway(decided, () -> Refusals.partlyReserved(order.id()))
                .thenCompose(next -> finish(next, deadline));
    }

    private CompletableFuture<?> rollBack(Order order, String attempt, long deadline) {
        Optional<CartLine> gone = order.refusedItem()
                .filter(item -> order.attempt().equals(attempt)
                        && order.answerTo(attempt).isEmpty())
                .flatMap(order::line);
        return Futures.retryable(settlement.settle(order, deadline))
                .thenCompose(settled -> lines.checkReplaced(gone, deadline));
    }

    private CompletableFuture<Order> attempt(
            Cart cart, String attempt, Duration hold, boolean mayBeCached, long deadline) {
        CompletableFuture<List<String>> placed = Futures.attempt(() -> lines.place(cart, mayBeCached, deadline));
        return placed.handle((segments, failure) -> {
                    if (failure == null) {
                        Order draft = Order.draft(cart, attempt, segments);
                        return demand.isInFlood(cart)
                                ? openUnlessHopeless(draft, hold, deadline)
                                : open(
                                        draft,
                                        draft.lines().size() == 1 ? completedFuture(List.of()) : look(draft, deadline),
                                        hold,
                                        deadline);
                    }
                    // A repeat still gets its order's state, though an item has changed since.
                    Throwable cause = Futures.cause(failure);
                    CompletableFuture<Order> failed = failedFuture(cause);
                    return cause instanceof UnknownItemException || cause instanceof IllegalArgumentException
                            ? read(cart.orderId(), List.of(), deadline)
                                    .thenCompose(old -> old.phase() == Phase.UNKNOWN
                                            ? failed
                                            : finish(old.checkedAgainst(cart), deadline))
                            : failed;
                })
                .thenCompose(order -> order);
    }

    /** The record is read after the look, so a repeat is never refused for the units that its own reservation has. */
    private CompletableFuture<Order> openUnlessHopeless(Order draft, Duration hold, long deadline) {
        CompletableFuture<List<Supply>> looked = look(draft, deadline);
        return looked.thenCompose(supplies -> draft.refusedBy(supplies)
                .map(refused -> read(draft.id(), List.of(), deadline)
                        .thenCompose(old -> old.phase() == Phase.UNKNOWN
                                ? completedFuture(refused)
                                : open(draft, looked, hold, deadline)))
                .orElseGet(() -> open(draft, looked, hold, deadline)));
    }

    private CompletableFuture<Order> open(
            Order draft, CompletableFuture<List<Supply>> looked, Duration hold, long deadline) {
        return orders.open(draft, hold, deadline)
                .thenCompose(order -> order.checkedAgainst(draft.cart()).phase() == Phase.PENDING
                        ? looked.thenCompose(supplies -> finish(order, supplies, deadline))
                        : completedFuture(order));
    }

    /** It never fails, and does not wait for the lines behind one that is surely refused. */
    private CompletableFuture<List<Supply>> look(Order draft, long deadline) {
        List<Supply> found = new ArrayList<>();
        CompletableFuture<Boolean> goesOn = completedFuture(true);
        for (CartLine line : draft.lines()) {
            CompletableFuture<Supply> look =
                    lines.look(line, demand.of(line), deadline).exceptionally(failure -> Supply.unknown(line));
            goesOn = goesOn.thenCompose(more -> more
                    ? look.thenApply(supply -> found.add(supply) && supply.refusal() == null)
                    : completedFuture(false));
        }
        return goesOn.thenApply(ended -> found);
    }

    CompletableFuture<Order> read(String orderId, List<Refund> refunds, long deadline) {
        return Futures.retryable(orders.read(orderId, refunds, deadline));
    }

    private static Phase phaseAfter(RefusedLine refusal) {
        return switch (refusal.reason()) {
            case SOLD_OUT -> Phase.SOLD_OUT;
            case LIMIT_REACHED -> Phase.LIMIT_REACHED;
            case NOT_ON_SALE -> Phase.NOT_ON_SALE;
            default -> Phase.VOID;
        };
    }
}
