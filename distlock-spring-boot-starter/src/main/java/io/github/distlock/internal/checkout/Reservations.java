package io.github.distlock.internal.checkout;

import io.github.distlock.OutcomeUnknownException;
import io.github.distlock.StoreUnavailableException;
import io.github.distlock.internal.Futures;
import io.github.distlock.internal.LogText;
import io.github.distlock.internal.stock.Ids;
import io.github.distlock.internal.stock.Line;
import io.github.distlock.internal.stock.Lines;
import io.github.distlock.internal.stock.Refusal;
import io.github.distlock.internal.stock.StockRedis;
import io.github.distlock.stock.Cart;
import io.github.distlock.stock.UnknownItemException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.springframework.util.Assert;

/** Takes a cart from its record, through its lines, to RESERVED or a refusal. */
final class Reservations {
    private final StockRedis store;
    private final Orders orders;
    private final Lines lines;
    private final Settlement settlement;

    Reservations(StockRedis store, Orders orders, Lines lines, Settlement settlement) {
        this.store = store;
        this.orders = orders;
        this.lines = lines;
        this.settlement = settlement;
    }

    /** An attempt that is void, since an item had changed under the cache, is rolled back. The next one reads all its items. */
    Order reserve(Cart cart, Duration hold, long deadline) {
        for (boolean first = true; ; first = false) {
            String attempt = Ids.random();
            Order order = checked(finish(checked(open(cart, attempt, hold, first, deadline), cart), deadline), cart);
            if (order.phase() != Phase.VOID && order.phase() != Phase.UNKNOWN) {
                return order;
            }
            Futures.awaitRetryable(settlement.settle(order, deadline));
            if (order.attempt().equals(attempt)) {
                order.refusedItem().flatMap(order::line).ifPresent(line -> lines.checkReplaced(line, deadline));
            }
            if (store.clock().now() >= deadline) {
                throw new StoreUnavailableException(
                        "The order " + LogText.quoted(cart.orderId())
                                + " was not reserved in time (distlock.lua.timeout)",
                        null);
            }
        }
    }

    /** The order once it is no longer pending. Several clients may finish one, and the first to reach its record decides. */
    Order finish(Order found, long deadline) {
        Order order = found;
        try {
            while (order.phase() == Phase.PENDING) {
                Optional<Refusal> refusal = lines.deduct(order.lines(), order.expiry(), deadline);
                Phase next = refusal.map(Reservations::phaseAfter).orElse(Phase.RESERVED);
                Optional<Line> refused = refusal.filter(why -> why.reason() != Refusal.Reason.LOWERED)
                        .map(Refusal::line);
                order = Futures.await(orders.decide(order, next, refused, deadline));
            }
            return order;
        } catch (StoreUnavailableException e) {
            throw new OutcomeUnknownException(
                    "The order " + LogText.quoted(order.id())
                            + " is begun, and may hold units until it expires. Repeat the call, or release it",
                    e);
        }
    }

    private Order open(Cart cart, String attempt, Duration hold, boolean mayBeCached, long deadline) {
        List<String> segments;
        try {
            segments = lines.place(cart, mayBeCached, deadline);
        } catch (UnknownItemException | IllegalArgumentException e) {
            // A repeat still gets its order's state, though an item has changed since.
            Order earlier = Futures.awaitRetryable(orders.read(cart.orderId(), deadline));
            if (earlier.phase() == Phase.UNKNOWN) {
                throw e;
            }
            return earlier;
        }
        return Futures.await(orders.open(cart, attempt, segments, hold, deadline));
    }

    private static Order checked(Order order, Cart cart) {
        Assert.isTrue(
                order.phase() == Phase.VOID || order.standsFor(cart),
                () -> "The order " + LogText.quoted(cart.orderId()) + " has another cart or buyer");
        return order;
    }

    private static Phase phaseAfter(Refusal refusal) {
        return switch (refusal.reason()) {
            case SOLD_OUT -> Phase.SOLD_OUT;
            case LIMIT_REACHED -> Phase.LIMIT_REACHED;
            case GONE, LOWERED -> Phase.VOID;
        };
    }
}
