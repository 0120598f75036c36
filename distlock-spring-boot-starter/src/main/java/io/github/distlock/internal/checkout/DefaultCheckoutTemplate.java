package io.github.distlock.internal.checkout;

import io.github.distlock.internal.Futures;
import io.github.distlock.internal.Telemetry;
import io.github.distlock.stock.Cart;
import io.github.distlock.stock.CheckoutTemplate;
import io.github.distlock.stock.OrderState;
import io.github.distlock.stock.OrderStatus;
import java.time.Duration;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** Has the caller's thread wait for each call, and reports it. */
public record DefaultCheckoutTemplate(Checkout checkout, Telemetry telemetry) implements CheckoutTemplate {
    @Override
    public OrderState reserve(Cart cart, Duration hold) {
        return await("reserve", () -> checkout.reserve(cart, hold));
    }

    @Override
    public OrderState confirm(String orderId) {
        return await("confirm", () -> checkout.confirm(orderId));
    }

    @Override
    public OrderState release(String orderId) {
        return await("release", () -> checkout.release(orderId));
    }

    @Override
    public OrderState refund(String orderId, String refundId, String item, long quantity) {
        return await("refund", () -> checkout.refund(orderId, refundId, item, quantity));
    }

    @Override
    public OrderState status(String orderId) {
        return await("status", () -> checkout.status(orderId));
    }

    private OrderState await(String method, Supplier<CompletableFuture<OrderState>> call) {
        Telemetry.Span span = telemetry.start("distlock.checkout", method, "redis");
        try {
            OrderState state = Futures.await(call.get());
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
