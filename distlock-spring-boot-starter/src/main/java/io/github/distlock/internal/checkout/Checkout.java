package io.github.distlock.internal.checkout;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.github.distlock.internal.LogText;
import io.github.distlock.internal.Telemetry;
import io.github.distlock.internal.stock.CartLine;
import io.github.distlock.internal.stock.CartLines;
import io.github.distlock.internal.stock.Catalog;
import io.github.distlock.internal.stock.Checks;
import io.github.distlock.internal.stock.StockContext;
import io.github.distlock.stock.Cart;
import io.github.distlock.stock.OrderState;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongFunction;
import java.util.function.Supplier;
import org.springframework.context.annotation.Lazy;
import org.springframework.util.Assert;

/** The calls on carts. Each takes its steps on the order's record, and has the lines follow. None of them blocks. */
@Lazy // It sweeps from the moment that it exists.
public final class Checkout implements AutoCloseable {
    private final StockContext context;
    private final Orders orders;
    private final CartLines lines;
    private final Settlement settlement;
    private final Reservations reservations;
    private final Sweeper sweeper;

    /** Its sweeper runs until it is closed. */
    public Checkout(StockContext context, Catalog catalog, Telemetry telemetry) {
        this.context = context;
        this.lines = new CartLines(context, catalog);
        this.orders = new Orders(context);
        this.settlement = new Settlement(context, orders, lines, telemetry);
        this.reservations = new Reservations(context, orders, lines, settlement);
        this.sweeper = new Sweeper(context, orders, settlement);
        sweeper.start();
    }

    public CompletableFuture<OrderState> reserve(Cart cart, Duration hold) {
        Assert.isTrue(
                !cart.lines().isEmpty(), "The cart is empty. A cart never changes, so use the one that add returns");
        cart.lines().values().forEach(quantity -> Checks.units("quantity", quantity, 1));
        Assert.isTrue(
                hold.compareTo(Duration.ofMillis(1)) >= 0 && hold.compareTo(context.orderTtl()) <= 0,
                () -> "hold must be from 1ms to distlock.stock.order-ttl, which is " + context.orderTtl() + ", not "
                        + hold);
        return call(cart.orderId(), deadline -> reservations.reserve(cart, hold, true, deadline));
    }

    public CompletableFuture<OrderState> confirm(String orderId) {
        return call(orderId, deadline -> read(orderId, deadline).thenCompose(order -> confirm(order, deadline)));
    }

    public CompletableFuture<OrderState> release(String orderId) {
        return call(orderId, deadline -> orders.release(orderId, deadline));
    }

    public CompletableFuture<OrderState> refund(String orderId, String refundId, String item, long quantity) {
        Checks.text("refundId", refundId);
        Checks.text("item", item);
        Checks.units("quantity", quantity, 1);
        return call(
                orderId,
                deadline -> read(orderId, deadline)
                        .thenCompose(order -> refund(order, refundId, item, quantity, deadline)));
    }

    public CompletableFuture<OrderState> status(String orderId) {
        return call(orderId, deadline -> read(orderId, deadline));
    }

    @Override
    public void close() {
        sweeper.close();
    }

    private CompletableFuture<Order> confirm(Order order, long deadline) {
        return order.phase() != Phase.RESERVED
                ? completedFuture(order)
                : lines.firstLost(order.lines(), deadline)
                        .thenCompose(lost ->
                                orders.decide(order, lost.isEmpty() ? Phase.CONFIRMED : Phase.SOLD_OUT, lost, deadline))
                        .thenCompose(decided -> reservations.finish(decided, deadline))
                        .thenCompose(next -> confirm(next, deadline));
    }

    /** A refund that Redis turns down comes round again with the record that says why. */
    private CompletableFuture<Order> refund(Order order, String refundId, String item, long quantity, long deadline) {
        String name = "The order " + LogText.quoted(order.id());
        if (order.hasRefund(refundId)) {
            Assert.isTrue(
                    order.hasRefund(refundId, item, quantity),
                    () -> name + " has the refund " + LogText.quoted(refundId) + " for another item or quantity");
            return completedFuture(order);
        }
        Assert.state(
                order.phase() == Phase.CONFIRMED,
                () -> name + " is " + order.state().status() + ", and only a confirmed one can be refunded");
        CartLine line = order.line(item)
                .orElseThrow(() -> new IllegalArgumentException(name + " has no " + LogText.quoted(item)));
        Assert.isTrue(
                quantity <= order.left(line),
                () -> name + " has " + order.left(line) + " of " + LogText.quoted(item) + " left, so " + quantity
                        + " cannot be refunded");
        Supplier<String> gone = () -> name + " cannot give units back to " + LogText.quoted(item)
                + ", which was deleted or rebuilt since. Use StockTemplate.refund or StockAdmin.adjust";
        return lines.firstLost(List.of(line), deadline).thenCompose(lost -> {
            // A line also holds nothing if another call has just refunded the rest of it.
            CompletableFuture<Order> step = lost.isPresent()
                    ? read(order.id(), deadline)
                    : orders.refund(order, refundId, line, quantity, deadline);
            return step.thenCompose(next -> {
                Assert.state(lost.isEmpty() || !next.version().equals(order.version()), gone);
                return refund(next, refundId, item, quantity, deadline);
            });
        });
    }

    private CompletableFuture<Order> read(String orderId, long deadline) {
        return reservations.read(orderId, deadline).thenCompose(order -> reservations.finish(order, deadline));
    }

    private CompletableFuture<OrderState> call(String orderId, LongFunction<CompletableFuture<Order>> steps) {
        Checks.text("orderId", orderId);
        long deadline = context.deadline();
        return steps.apply(deadline)
                .thenCompose(order -> settlement.giveBack(order, deadline))
                .thenApply(Order::state);
    }
}
