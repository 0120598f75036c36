package io.github.distlock.internal.sale;

import static io.github.distlock.internal.Futures.await;
import static java.util.concurrent.CompletableFuture.completedFuture;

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
import java.util.stream.Stream;

/** Carts that Redis alone decides. They follow the caller's transaction as {@link RedisStock}'s orders do. */
record RedisCheckout(Checkout checkout, RedisAlone alone) implements CheckoutTemplate {
    /** The refunds that wait for one transaction, by order. */
    private record Waiting(Map<String, List<Refund>> refunds) {}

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
        List<Refund> waiting = open.attributes()
                .get(Waiting.class, () -> new Waiting(new HashMap<>()))
                .refunds()
                .computeIfAbsent(orderId, absent -> new ArrayList<>());
        Order after = await(checkout.foresee(
                orderId, Stream.concat(waiting.stream(), Stream.of(refund)).toList()));
        waiting.add(refund);
        Fate.follow(open, fate -> {
            waiting.remove(refund);
            return fate == Fate.COMMITTED ? checkout.refund(orderId, refund) : completedFuture(true);
        });
        return after.state();
    }

    @Override
    public OrderState status(String orderId) {
        return await(checkout.status(orderId));
    }
}
