package io.github.distlock.internal.sale;

import io.github.distlock.internal.Futures;
import io.github.distlock.internal.Telemetry;
import io.github.distlock.internal.checkout.Checkout;
import io.github.distlock.stock.Cart;
import io.github.distlock.stock.CheckoutTemplate;
import io.github.distlock.stock.OrderState;
import io.github.distlock.stock.OrderStatus;
import java.time.Duration;
import java.util.Locale;
import java.util.function.Function;

/** Passes each call to the store that decides it, and reports it. */
public record DefaultCheckoutTemplate(Stores stores, Checkout checkout, Telemetry telemetry)
        implements CheckoutTemplate {
    @Override
    public OrderState reserve(Cart cart, Duration hold) {
        return report("reserve", store -> {
            Runnable end = Futures.await(checkout.admit());
            try {
                return store.reserve(cart, hold);
            } finally {
                end.run();
            }
        });
    }

    @Override
    public OrderState confirm(String orderId) {
        return report("confirm", store -> store.confirm(orderId));
    }

    @Override
    public OrderState extend(String orderId, Duration hold) {
        return report("extend", store -> store.extend(orderId, hold));
    }

    @Override
    public OrderState release(String orderId) {
        return report("release", store -> store.release(orderId));
    }

    @Override
    public OrderState refund(String orderId, String refundId, String item, long quantity) {
        return report("refund", store -> store.refund(orderId, refundId, item, quantity));
    }

    @Override
    public OrderState status(String orderId) {
        return report("status", store -> store.status(orderId));
    }

    private OrderState report(String method, Function<CheckoutTemplate, OrderState> call) {
        return telemetry
                .start("distlock.checkout", method, "redis")
                .endAfter(
                        () -> call.apply(stores.checkout(checkout)),
                        state -> state.status() == OrderStatus.UNKNOWN
                                ? "not_found"
                                : state.status().name().toLowerCase(Locale.ROOT));
    }
}
