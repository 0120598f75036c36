package io.github.distlock.internal.sale;

import static io.github.distlock.internal.Futures.await;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.github.distlock.internal.Futures;
import io.github.distlock.internal.checkout.Checkout;
import io.github.distlock.internal.checkout.Order;
import io.github.distlock.internal.checkout.Refund;
import io.github.distlock.internal.transaction.Fate;
import io.github.distlock.internal.transaction.Transaction;
import io.github.distlock.stock.Cart;
import io.github.distlock.stock.CheckoutTemplate;
import io.github.distlock.stock.OrderState;
import io.github.distlock.stock.OrderStatus;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** Carts that Redis alone decides. They follow the caller's transaction as {@link RedisStock}'s orders do. */
record RedisCheckout(Checkout checkout, RedisAlone alone) implements CheckoutTemplate {
    /** The refunds that wait for one transaction, by order. */
    private record Waiting(
            String announcer, Map<String, List<Refund>> refunds, List<CompletableFuture<OrderState>> made) {}

    @Override
    public OrderState reserve(Cart cart, Duration hold) {
        alone.requireMemory();
        return await(checkout.reserve(cart, hold));
    }

    @Override
    public OrderState confirm(String orderId) {
        return alone.sell(
                claim -> checkout.confirm(orderId, claim),
                state -> state.status() == OrderStatus.CONFIRMED,
                claim -> checkout.orders().undo(orderId, claim, alone.context().deadline()));
    }

    @Override
    public OrderState extend(String orderId, Duration hold) {
        alone.requireMemory();
        return await(checkout.extend(orderId, hold));
    }

    @Override
    public OrderState release(String orderId) {
        return await(checkout.release(orderId));
    }

    @Override
    public OrderState refund(String orderId, String refundId, String item, long quantity) {
        Refund refund = new Refund(refundId, item, quantity);
        alone.requireMemory();
        Transaction open = alone.transaction().orElse(null);
        if (open == null) {
            return await(checkout.refund(orderId, refund));
        }
        Waiting all = open.attributes()
                .get(Waiting.class, () -> new Waiting(alone.context().newId(), new HashMap<>(), new ArrayList<>()));
        List<Refund> waiting = all.refunds().computeIfAbsent(orderId, absent -> new ArrayList<>());
        if (waiting.isEmpty()) {
            // It hears of the end after the refunds do.
            Fate.follow(
                    open,
                    fate -> Futures.all(List.copyOf(all.made()))
                            .handle((done, failure) -> true)
                            .thenCompose(done -> checkout.withdraw(orderId, all.announcer())));
        }
        Order after = await(checkout.announce(
                orderId,
                all.announcer(),
                Stream.concat(waiting.stream(), Stream.of(refund)).toList()));
        waiting.add(refund);
        Fate.follow(open, fate -> {
            waiting.remove(refund);
            if (fate != Fate.COMMITTED) {
                return completedFuture(true);
            }
            CompletableFuture<OrderState> made = checkout.refund(orderId, refund, all.announcer());
            all.made().add(made);
            return made;
        });
        return after.state();
    }

    @Override
    public OrderState status(String orderId) {
        return await(checkout.status(orderId));
    }
}
