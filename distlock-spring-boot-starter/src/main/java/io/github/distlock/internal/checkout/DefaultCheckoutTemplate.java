package io.github.distlock.internal.checkout;

import io.github.distlock.internal.Futures;
import io.github.distlock.internal.LogText;
import io.github.distlock.internal.Telemetry;
import io.github.distlock.internal.stock.Checks;
import io.github.distlock.internal.stock.Line;
import io.github.distlock.internal.stock.Lines;
import io.github.distlock.internal.stock.StockRedis;
import io.github.distlock.stock.Cart;
import io.github.distlock.stock.CheckoutTemplate;
import io.github.distlock.stock.OrderState;
import io.github.distlock.stock.OrderStatus;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.LongFunction;
import org.springframework.util.Assert;

/** Checks the input, takes each call's steps on the order's record, and has the lines follow. Its sweeper runs until it is closed. */
public final class DefaultCheckoutTemplate implements CheckoutTemplate, AutoCloseable {
    private final StockRedis store;
    private final Telemetry telemetry;
    private final Orders orders;
    private final Lines lines;
    private final Settlement settlement;
    private final Reservations reservations;
    private final Sweeper sweeper;

    public DefaultCheckoutTemplate(StockRedis store, Lines lines, Telemetry telemetry) {
        this.store = store;
        this.telemetry = telemetry;
        this.lines = lines;
        this.orders = new Orders(store);
        this.settlement = new Settlement(store, orders, lines, telemetry);
        this.reservations = new Reservations(store, orders, lines, settlement);
        this.sweeper = new Sweeper(store, orders, settlement);
        sweeper.start();
    }

    @Override
    public OrderState reserve(Cart cart, Duration hold) {
        return call("reserve", cart.orderId(), deadline -> {
            Assert.isTrue(
                    !cart.lines().isEmpty(),
                    "The cart is empty. A cart never changes, so use the one that add returns");
            cart.lines().values().forEach(quantity -> Checks.units("quantity", quantity, 1));
            Assert.isTrue(
                    hold.compareTo(Duration.ofMillis(1)) >= 0 && hold.compareTo(store.orderTtl()) <= 0,
                    () -> "hold must be from 1ms to distlock.stock.order-ttl, which is " + store.orderTtl() + ", not "
                            + hold);
            return reservations.reserve(cart, hold, deadline);
        });
    }

    @Override
    public OrderState confirm(String orderId) {
        return call("confirm", orderId, deadline -> {
            Order order = read(orderId, deadline);
            while (order.phase() == Phase.RESERVED) {
                Optional<Line> lost = lines.firstLost(order.lines(), deadline);
                Phase next = lost.isEmpty() ? Phase.CONFIRMED : Phase.SOLD_OUT;
                order = reservations.finish(Futures.await(orders.decide(order, next, lost, deadline)), deadline);
            }
            return order;
        });
    }

    @Override
    public OrderState release(String orderId) {
        return call("release", orderId, deadline -> Futures.await(orders.release(orderId, deadline)));
    }

    @Override
    public OrderState refund(String orderId, String refundId, String item, long quantity) {
        return call("refund", orderId, deadline -> {
            Checks.text("refundId", refundId);
            Checks.text("item", item);
            Checks.units("quantity", quantity, 1);
            return refund(read(orderId, deadline), refundId, item, quantity, deadline);
        });
    }

    @Override
    public OrderState status(String orderId) {
        return call("status", orderId, deadline -> read(orderId, deadline));
    }

    @Override
    public void close() {
        sweeper.close();
    }

    /** A refund that Redis turns down comes round again with the record that says why. */
    private Order refund(Order order, String refundId, String item, long quantity, long deadline) {
        String name = "The order " + LogText.quoted(order.id());
        if (order.hasRefund(refundId)) {
            Assert.isTrue(
                    order.hasRefund(refundId, item, quantity),
                    () -> name + " has the refund " + LogText.quoted(refundId) + " for another item or quantity");
            return order;
        }
        Assert.state(
                order.phase() == Phase.CONFIRMED,
                () -> name + " is " + order.state().status() + ", and only a confirmed one can be refunded");
        Line line = order.line(item)
                .orElseThrow(() -> new IllegalArgumentException(name + " has no " + LogText.quoted(item)));
        Assert.isTrue(
                quantity <= order.left(line),
                () -> name + " has " + order.left(line) + " of " + LogText.quoted(item) + " left, so " + quantity
                        + " cannot be refunded");
        boolean lost = lines.firstLost(List.of(line), deadline).isPresent();
        // A line also holds nothing if another call has just refunded the rest of it.
        Order next = lost
                ? read(order.id(), deadline)
                : Futures.await(orders.refund(order, refundId, line, quantity, deadline));
        Assert.state(
                !lost || !next.version().equals(order.version()),
                () -> name + " cannot give units back to " + LogText.quoted(item)
                        + ", which was deleted or rebuilt since. Use StockTemplate.refund or StockAdmin.adjust");
        return refund(next, refundId, item, quantity, deadline);
    }

    private Order read(String orderId, long deadline) {
        return reservations.finish(Futures.awaitRetryable(orders.read(orderId, deadline)), deadline);
    }

    private OrderState call(String method, String orderId, LongFunction<Order> steps) {
        Telemetry.Span span = telemetry.start("distlock.checkout", method, "redis");
        try {
            Checks.text("orderId", orderId);
            long deadline = store.deadline();
            Order order = steps.apply(deadline);
            settlement.giveBack(order, deadline);
            OrderState state = order.state();
            span.end(
                    state.status() == OrderStatus.UNKNOWN
                            ? "not_found"
                            : state.status().name().toLowerCase(Locale.ROOT));
            return state;
        } catch (RuntimeException e) {
            span.end(Telemetry.outcomeOf(e));
            throw e;
        }
    }
}
