package io.github.distlock.internal.checkout;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.github.distlock.StoreUnavailableException;
import io.github.distlock.internal.Futures;
import io.github.distlock.internal.LogText;
import io.github.distlock.internal.stock.CartLine;
import io.github.distlock.internal.stock.CartLines;
import io.github.distlock.internal.stock.Deduction;
import io.github.distlock.internal.stock.Refusals;
import io.github.distlock.internal.stock.RefusedLine;
import io.github.distlock.internal.stock.StockContext;
import io.github.distlock.stock.Cart;
import io.github.distlock.stock.UnknownItemException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** Takes a cart from its record, through its lines, to RESERVED or a refusal. */
record Reservations(StockContext context, Orders orders, CartLines lines, Settlement settlement) {
    /** An attempt that is void, since an item had changed under the cache, is rolled back. The next one reads all its items. */
    CompletableFuture<Order> reserve(Cart cart, Duration hold, boolean first, long deadline) {
        if (!first && context.clock().now() >= deadline) {
            String name = LogText.quoted(cart.orderId());
            throw new StoreUnavailableException(
                    "The cart " + name + " was not reserved in time (distlock.lua.timeout)", null);
        }
        String attempt = context.newId();
        return open(cart, attempt, hold, first, deadline)
                .thenCompose(opened -> finish(opened.checkedAgainst(cart), deadline))
                .thenCompose(order -> order.checkedAgainst(cart).phase() != Phase.VOID && order.phase() != Phase.UNKNOWN
                        ? completedFuture(order)
                        : rollBack(order, attempt, deadline).thenCompose(done -> reserve(cart, hold, false, deadline)));
    }

    /** The order once it is no longer pending. Several clients may finish one, and the first to reach its record decides. */
    CompletableFuture<Order> finish(Order order, long deadline) {
        if (order.phase() != Phase.PENDING) {
            return completedFuture(order);
        }
        CompletableFuture<Order> decided = lines.deduct(order.lines(), order.expiry(), deadline)
                .thenCompose(refusal -> {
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
                .filter(item -> order.attempt().equals(attempt))
                .flatMap(order::line);
        return Futures.retryable(settlement.settle(order, deadline))
                .thenCompose(settled -> lines.checkReplaced(gone, deadline));
    }

    private CompletableFuture<Order> open(
            Cart cart, String attempt, Duration hold, boolean mayBeCached, long deadline) {
        CompletableFuture<Order> opened = Futures.attempt(() -> lines.place(cart, mayBeCached, deadline))
                .thenCompose(segments -> orders.open(cart, attempt, segments, hold, deadline));
        return opened.exceptionallyCompose(failure -> {
            Throwable cause = Futures.cause(failure);
            // A repeat still gets its order's state, though an item has changed since.
            return cause instanceof UnknownItemException || cause instanceof IllegalArgumentException
                    ? read(cart.orderId(), deadline)
                            .thenCompose(old -> old.phase() == Phase.UNKNOWN ? opened : completedFuture(old))
                    : opened;
        });
    }

    CompletableFuture<Order> read(String orderId, long deadline) {
        return Futures.retryable(orders.read(orderId, deadline));
    }

    private static Phase phaseAfter(RefusedLine refusal) {
        return switch (refusal.reason()) {
            case SOLD_OUT -> Phase.SOLD_OUT;
            case LIMIT_REACHED -> Phase.LIMIT_REACHED;
            default -> Phase.VOID;
        };
    }
}
