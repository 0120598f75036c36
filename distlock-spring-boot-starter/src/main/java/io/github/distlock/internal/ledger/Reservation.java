package io.github.distlock.internal.ledger;

import io.github.distlock.OutcomeUnknownException;
import io.github.distlock.internal.Futures;
import io.github.distlock.internal.checkout.Demand;
import io.github.distlock.internal.checkout.Order;
import io.github.distlock.internal.checkout.Phase;
import io.github.distlock.internal.stock.Refusals;
import io.github.distlock.internal.stock.Supply;
import io.github.distlock.stock.Cart;
import io.github.distlock.stock.OrderState;
import io.github.distlock.stock.UnknownItemException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** Takes a cart whose items have a ledger from its record, through its holds, to RESERVED or a refusal. */
record Reservation(Demand demand, Carts carts, Cart cart, Duration hold) {
    OrderState make() {
        while (true) {
            String attempt = carts.context().newId();
            Order order;
            try {
                order = attempt(attempt);
            } catch (OutcomeUnknownException e) {
                carts.orders().abandon(cart.orderId(), attempt);
                throw e;
            }
            if (order.phase() != Phase.VOID && order.phase() != Phase.UNKNOWN) {
                boolean isNew = order.attempt().equals(attempt) && !order.isWithLedger();
                return (isNew ? carts.giveBack(order) : carts.truthAfterChange(order))
                        .checkedAgainst(cart)
                        .state();
            }
            // An item has changed under it, or is not on sale.
            carts.settle(order);
            Optional<Order> refused = order.answerTo(attempt);
            if (refused.isPresent()) {
                return refused.get().state();
            }
            carts.call().retry("a cart");
        }
    }

    private Order attempt(String attempt) {
        Items items = carts.items();
        Order draft;
        try {
            draft = Order.draft(
                    cart,
                    attempt,
                    cart.lines().keySet().stream()
                            .map(name -> items.mirrorOf(items.require(carts.call(), name, cart.buyer()))
                                    .key())
                            .toList());
        } catch (UnknownItemException | IllegalArgumentException e) {
            // A repeat still gets its order's state, though an item has changed since.
            Order old = carts.truthOf(carts.read(cart.orderId()));
            if (old.phase() == Phase.UNKNOWN || old.phase() == Phase.VOID) {
                throw e;
            }
            return old.checkedAgainst(cart);
        }
        if (!demand.isInFlood(cart)) {
            CompletableFuture<Order> opened = open(draft);
            return finish(
                    opened,
                    draft.lines().size() == 1
                            ? List.of()
                            : Call.halfway(Refusals.partlyReserved(draft.id()), () -> carts.look(draft)));
        }
        // The record is read after the look, so a repeat is never refused for the units that its own reservation has.
        List<Supply> supplies = carts.look(draft);
        Optional<Order> refused = draft.refusedBy(supplies);
        return refused.isPresent() && carts.readAsItIs(draft.id()).phase() == Phase.UNKNOWN
                ? refused.get()
                : finish(open(draft), supplies);
    }

    private CompletableFuture<Order> open(Order draft) {
        return carts.orders().open(draft, hold, carts.call().deadline());
    }

    private Order finish(CompletableFuture<Order> opened, List<Supply> supplies) {
        Order order = Futures.await(opened).checkedAgainst(cart);
        return carts.finish(order, demand.turns(order, supplies));
    }
}
