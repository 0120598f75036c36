package io.github.distlock.internal.checkout;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import io.github.distlock.StoreUnavailableException;
import io.github.distlock.internal.Futures;
import io.github.distlock.internal.Telemetry;
import io.github.distlock.internal.admission.Admission;
import io.github.distlock.internal.ledger.mirror.Mirror;
import io.github.distlock.internal.stock.CartLine;
import io.github.distlock.internal.stock.CartLines;
import io.github.distlock.internal.stock.Catalog;
import io.github.distlock.internal.stock.Checks;
import io.github.distlock.internal.stock.Refusals;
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
    private final Admission admission;
    private final Demand demand = new Demand();

    /** Its sweeper runs until it is closed. */
    public Checkout(StockContext context, Catalog catalog, Telemetry telemetry) {
        this.context = context;
        this.admission = new Admission(context.clock());
        this.lines = new CartLines(context, catalog);
        this.orders = new Orders(context);
        this.settlement = new Settlement(context, orders, lines, new Expiries(context), telemetry);
        this.reservations = new Reservations(context, orders, lines, settlement, demand);
        this.sweeper = new Sweeper(context, orders, settlement);
        sweeper.start();
    }

    /** Throws for input that no store would take. */
    public void check(Cart cart, Duration hold) {
        Assert.isTrue(
                !cart.lines().isEmpty(), "The cart is empty. A cart never changes, so use the one that add returns");
        cart.lines().values().forEach(quantity -> Checks.units("quantity", quantity, 1));
        check(hold);
    }

    public void check(Duration hold) {
        Assert.isTrue(
                hold.compareTo(Duration.ofMillis(1)) >= 0 && hold.compareTo(context.orderTtl()) <= 0,
                () -> "hold must be from 1ms to distlock.stock.order-ttl, which is " + context.orderTtl() + ", not "
                        + hold);
    }

    /**
     * Lets carts begin only as fast as they end. A cart takes several steps, so with too many under way none would finish in time.
     *
     * @return what to run when the reservation has ended
     */
    public CompletableFuture<Runnable> admit() {
        CompletableFuture<Runnable> turn = new CompletableFuture<>();
        admission.add(
                context.deadline(),
                turn::complete,
                () -> turn.completeExceptionally(new StoreUnavailableException(
                        "Redis has yet to answer many earlier carts, so this one was held back", null)));
        return turn;
    }

    public Orders orders() {
        return orders;
    }

    public Demand demand() {
        return demand;
    }

    public Settlement settlement() {
        return settlement;
    }

    public CompletableFuture<OrderState> reserve(Cart cart, Duration hold) {
        check(cart, hold);
        demand.enter(cart);
        return Futures.attempt(() -> call(cart.orderId(), deadline -> reservations.reserve(cart, hold, true, deadline)))
                .whenComplete((state, failure) -> demand.leave(cart, state));
    }

    public CompletableFuture<OrderState> confirm(String orderId) {
        return confirm(orderId, "");
    }

    /**
     * Confirms, for good or under a claim.
     *
     * @param claim blank, or else from {@link StockContext#newClaim} for a confirmation that can be undone
     */
    public CompletableFuture<OrderState> confirm(String orderId, String claim) {
        return call(orderId, deadline -> read(orderId, deadline).thenCompose(order -> confirm(order, claim, deadline)));
    }

    public CompletableFuture<OrderState> extend(String orderId, Duration hold) {
        check(hold);
        return call(
                orderId,
                deadline -> read(orderId, deadline)
                        .thenCompose(
                                order -> ifStillHeld(order, () -> orders.extend(order, hold, deadline), deadline)));
    }

    public CompletableFuture<OrderState> release(String orderId) {

        return call(
                orderId,
                deadline -> reservations
                        .read(orderId, List.of(), deadline)
                        .thenCompose(order -> release(own(order), deadline)));
    }

    public CompletableFuture<OrderState> refund(String orderId, Refund refund) {
        return refund(orderId, refund, "");
    }

    /** Makes a refund that was {@linkplain #announce announced}. */
    public CompletableFuture<OrderState> refund(String orderId, Refund refund, String announcer) {
        return call(
                orderId,
                deadline -> read(orderId, List.of(refund), deadline)
                        .thenCompose(order -> refund(order, refund, announcer, deadline)));
    }

    public CompletableFuture<?> withdraw(String orderId, String announcer) {
        return orders.announce(orderId, announcer, Duration.ZERO, List.of(), context.deadline());
    }

    /** Keeps other refunds away, and gives the order as it will be after these. Only the last of them is new. */
    public CompletableFuture<Order> announce(String orderId, String announcer, List<Refund> refunds) {
        Checks.text("orderId", orderId);
        long deadline = context.deadline();
        return read(orderId, deadline)
                .thenCompose(own -> Futures.retryable(
                        orders.announce(orderId, announcer, Duration.ofMinutes(1), refunds, deadline)))
                .thenCompose(order -> {
                    if (order.isAnnouncedByAnother(announcer)) {
                        throw Refusals.beingRefunded(orderId);
                    }
                    Order after = order;
                    for (Refund refund : refunds) {
                        after = after.refunded(refund);
                    }
                    CompletableFuture<Order> foreseen = completedFuture(after);
                    return lines.firstLost(
                                    order.lineToRefund(refunds.get(refunds.size() - 1)).stream()
                                            .toList(),
                                    deadline)
                            .thenCompose(
                                    lost -> lost.isEmpty() ? foreseen : failedFuture(Refusals.itemGone(lost.get())));
                });
    }

    public CompletableFuture<OrderState> status(String orderId) {
        return call(orderId, deadline -> read(orderId, deadline));
    }

    @Override
    public void close() {
        sweeper.close();
    }

    /** Whoever is told that the order is confirmed builds on that, so no rollback may undo it any more. */
    private CompletableFuture<Order> release(Order order, long deadline) {
        return orders.release(order.id(), deadline)
                .thenCompose(next -> next.lacksClaim("")
                        ? orders.claim(order.id(), "", deadline).thenCompose(claimed -> release(claimed, deadline))
                        : completedFuture(next));
    }

    private CompletableFuture<Order> confirm(Order order, String claim, long deadline) {
        if (order.lacksClaim(claim)) {
            return orders.claim(order.id(), claim, deadline).thenCompose(next -> confirm(next, claim, deadline));
        }
        return order.phase() != Phase.RESERVED
                ? completedFuture(order)
                : ifStillHeld(order, () -> orders.confirm(order, claim, deadline), deadline)
                        .thenCompose(next -> confirm(next, claim, deadline));
    }

    /** Takes the step on a reserved order, unless one of its lines has lost its units. */
    private CompletableFuture<Order> ifStillHeld(Order order, Supplier<CompletableFuture<Order>> step, long deadline) {
        return order.phase() != Phase.RESERVED
                ? completedFuture(order)
                : lines.firstLost(order.lines(), deadline)
                        .thenCompose(lost ->
                                lost.isEmpty() ? step.get() : orders.decide(order, Phase.SOLD_OUT, lost, deadline))
                        .thenCompose(decided -> reservations.finish(decided, deadline));
    }

    /** A refund that Redis turns down comes round again with the record that says why. */
    private CompletableFuture<Order> refund(Order order, Refund refund, String announcer, long deadline) {
        CartLine line = order.lineToRefund(refund).orElse(null);
        if (line == null) {
            return completedFuture(order);
        }
        return lines.firstLost(List.of(line), deadline).thenCompose(lost -> {
            // A line also holds nothing if another call has just refunded the rest of it.
            CompletableFuture<Order> step = lost.isPresent()
                    ? read(order.id(), List.of(refund), deadline)
                    : orders.refund(order, refund, line, announcer, deadline);
            return step.thenCompose(next -> next.version().equals(order.version())
                            && (lost.isPresent() || next.isAnnouncedByAnother(announcer))
                    ? failedFuture(lost.isPresent() ? Refusals.itemGone(line) : Refusals.beingRefunded(order.id()))
                    : refund(next, refund, announcer, deadline));
        });
    }

    private CompletableFuture<Order> read(String orderId, long deadline) {
        return read(orderId, List.of(), deadline);
    }

    private CompletableFuture<Order> read(String orderId, List<Refund> refunds, long deadline) {
        return reservations
                .read(orderId, refunds, deadline)
                .thenCompose(order -> reservations.finish(own(order), deadline));
    }

    /** Only an application with the ledger can know whether a cart on a mirror is sold. */
    private static Order own(Order order) {
        for (CartLine line : order.lines()) {
            if (Mirror.has(line) || order.isWithLedger()) {
                throw Refusals.foreign(line.item());
            }
        }
        return order;
    }

    private CompletableFuture<OrderState> call(String orderId, LongFunction<CompletableFuture<Order>> steps) {
        Checks.text("orderId", orderId);
        long deadline = context.deadline();
        return steps.apply(deadline)
                .thenCompose(order -> settlement.giveBack(own(order), deadline))
                .thenApply(Order::state);
    }
}
