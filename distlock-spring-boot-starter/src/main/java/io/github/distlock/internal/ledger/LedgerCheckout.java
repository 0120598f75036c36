package io.github.distlock.internal.ledger;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.github.distlock.StoreUnavailableException;
import io.github.distlock.internal.Futures;
import io.github.distlock.internal.checkout.Checkout;
import io.github.distlock.internal.checkout.Order;
import io.github.distlock.internal.checkout.Phase;
import io.github.distlock.internal.checkout.Refund;
import io.github.distlock.internal.ledger.books.Books;
import io.github.distlock.internal.ledger.mirror.Mirror;
import io.github.distlock.internal.ledger.model.Entry;
import io.github.distlock.internal.ledger.model.Generation;
import io.github.distlock.internal.stock.CartLine;
import io.github.distlock.internal.stock.Checks;
import io.github.distlock.internal.stock.Refusals;
import io.github.distlock.internal.stock.StockContext;
import io.github.distlock.internal.transaction.Fate;
import io.github.distlock.stock.Cart;
import io.github.distlock.stock.CheckoutTemplate;
import io.github.distlock.stock.OrderState;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;

/** One call on a cart that the ledger decides. Only a confirmation and a refund normally reach the database. */
record LedgerCheckout(Checkout checkout, Carts carts, Items items, Call call) implements CheckoutTemplate {
    @Override
    public OrderState reserve(Cart cart, Duration hold) {
        checkout.check(cart, hold);
        checkout.demand().enter(cart);
        OrderState state = null;
        try {
            state = new Reservation(checkout.demand(), carts, cart, hold).make();
            return state;
        } finally {
            checkout.demand().leave(cart, state);
        }
    }

    @Override
    public OrderState confirm(String orderId) {
        long since = carts.context().clock().now();
        Order order = carts.read(orderId);
        while (true) {
            while (order.phase() == Phase.RESERVED && !order.isWithLedger()) {
                order = carts.finish(Futures.awaitRetryable(carts.orders().handToLedger(order, call.deadline())));
            }
            Order after = order.phase() == Phase.RESERVED ? sell(order, since) : carts.truthOf(order);
            if (after.phase() != Phase.RESERVED) {
                return (order.lines().isEmpty() || order.phase() == Phase.VOID
                                ? after
                                : after.checkedAgainst(order.cart()))
                        .state();
            }
            call.retry("a cart");
            order = after;
        }
    }

    /** The holds come first, so that none ends before the record does. */
    @Override
    public OrderState extend(String orderId, Duration hold) {
        checkout.check(hold);
        Order order = carts.truthOf(carts.read(orderId));
        if (order.phase() != Phase.RESERVED) {
            return order.state();
        }
        int lost = Futures.await(Futures.all(order.lines().stream()
                        .map(line -> Mirror.of(carts.context(), line).prolong(line, hold, call.deadline()))
                        .toList()))
                .indexOf(false);
        return (lost >= 0
                        ? refuse(order, Phase.SOLD_OUT, order.lines().get(lost))
                        : carts.truthAfterChange(Futures.await(carts.orders().extend(order, hold, call.deadline()))))
                .state();
    }

    @Override
    public OrderState release(String orderId) {
        Checks.text("orderId", orderId);
        carts.readAsItIs(orderId);
        Order order = carts.truthAfterChange(carts.release(orderId));
        return (order.phase() == Phase.RESERVED ? carts.truthAfterChange(carts.release(orderId)) : order).state();
    }

    @Override
    public OrderState refund(String orderId, String refundId, String item, long quantity) {
        Refund refund = new Refund(refundId, item, quantity);
        Order cart = carts.truthOf(carts.read(orderId));
        Order order =
                cart.hasRefunds() ? call.run(books -> lock(books, cart, refund)).orElse(cart) : cart;
        CartLine line = order.lineToRefund(refund).orElse(null);
        if (line == null) {
            return order.state();
        }
        Generation generation = items.of(call, line).orElseThrow(() -> Refusals.itemGone(line));
        AtomicReference<Order> after = new AtomicReference<>(order);
        Poster.Posting posting = new Poster.Posting(generation, Entry.cartRefund(generation, line, refundId, quantity));
        Poster.Outcome outcome = new Poster(items, call).post(List.of(posting), Mirror.Need.ANY, (books, undo) -> {
            Order before = lock(books, order, refund).orElseThrow(() -> Refusals.itemGone(line));
            after.set(before.refunded(refund));
            if (before.lineToRefund(refund).isEmpty()) {
                return false;
            }
            books.carts().refund(before, refund, undo);
            return true;
        });
        if (outcome.result() == Poster.Result.GONE) {
            throw Refusals.itemGone(line);
        }
        return requireNonNull(after.get()).state();
    }

    @Override
    public OrderState status(String orderId) {
        return carts.truthOf(carts.read(orderId)).state();
    }

    private Optional<Order> lock(Books books, Order cart, Refund refund) {
        call.uncommitted().noteCart(cart.id());
        return books.carts().lock(cart, refund);
    }

    /** @param since an instant before the record was handed to the ledger */
    private Order sell(Order order, long since) {
        List<CartLine> lines = order.lines().stream()
                .sorted(Comparator.comparing(CartLine::item))
                .toList();
        List<Poster.Posting> postings = new ArrayList<>();
        for (CartLine line : lines) {
            Generation item = items.of(call, line).orElse(null);
            if (item == null) {
                return refuse(order, Phase.SOLD_OUT, line);
            }
            postings.add(new Poster.Posting(item, Entry.cartSale(item, line, line.quantity())));
        }
        Order sold = order.confirmed();

        Poster.Outcome outcome = new Poster(items, call).post(postings, Mirror.Need.RESERVED, (books, undo) -> {
            call.uncommitted().noteCart(order.id());
            if (books.carts().insert(sold, lines.size()).isPresent()) {
                return false;
            }
            undo.push(() -> books.carts().delete(order.id()));
            call.checkAtCommit(() -> checkStillReserved(order, since));
            return true;
        });
        return switch (outcome.result()) {
            case WRITTEN -> {
                call.follow(fate -> fate == Fate.COMMITTED ? noteSold(order) : completedFuture(true));
                yield sold;
            }
            case DUPLICATE -> carts.truthOf(order);
            case LIMIT_REACHED -> refuse(order, Phase.LIMIT_REACHED, lines.get(outcome.index()));
            default -> refuse(order, Phase.SOLD_OUT, lines.get(outcome.index()));
        };
    }

    private Order refuse(Order order, Phase why, CartLine line) {
        return carts.truthAfterChange(carts.decide(order, why, Optional.of(line)));
    }

    /** A Redis that has forgotten the hand-over may have told somebody that the cart is released. */
    private CompletableFuture<?> checkStillReserved(Order order, long since) {
        StockContext context = carts.context();
        return context.store().steadySince() < since && !context.store().hidesRestarts()
                ? completedFuture(true)
                : Futures.retryable(carts.orders().handToLedger(order, context.deadline()))
                        .thenAccept(now -> {
                            if (!now.isWithLedger() && !now.lines().isEmpty()) {
                                throw new StoreUnavailableException(
                                        Refusals.nameOf(order.id())
                                                + " has ended while Redis had forgotten its confirmation, so it is not sold",
                                        null);
                            }
                        });
    }

    /** Nobody waits for this, since the row has the last word. It only keeps the record from expiring. */
    private CompletableFuture<Boolean> noteSold(Order order) {
        StockContext context = carts.context();
        var unused = carts.orders()
                .confirm(order, Carts.LEDGERS_CLAIM, context.deadline())
                .thenCompose(sold -> carts.settlement().giveBack(sold, context.deadline()));
        return completedFuture(true);
    }
}
