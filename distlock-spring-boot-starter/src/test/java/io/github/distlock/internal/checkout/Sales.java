package io.github.distlock.internal.checkout;

import io.github.distlock.stock.Cart;
import io.github.distlock.stock.CheckoutTemplate;
import io.github.distlock.stock.OrderState;
import io.github.distlock.stock.OrderStatus;
import java.sql.Timestamp;
import java.time.Duration;
import java.time.Instant;
import org.springframework.jdbc.core.simple.JdbcClient;

/** How the manual of 0.1 took a cart to its commit. Programs that follow it keep working. */
class Sales {
    /** Your payment provider. Each call is safe to repeat for one order. */
    interface Payments {
        void authorise(String orderId);

        /** It stays true after the capture. */
        boolean isAuthorised(String orderId);

        void capture(String orderId);

        void cancel(String orderId);
    }

    private final CheckoutTemplate checkout;
    private final JdbcClient jdbc;
    private final Payments payments;

    Sales(CheckoutTemplate checkout, JdbcClient jdbc, Payments payments) {
        this.checkout = checkout;
        this.jdbc = jdbc;
        this.payments = payments;
    }

    OrderState reserve(Cart cart) {
        return checkout.reserve(cart, Duration.ofMinutes(15)); // 1
    }

    /** It runs outside any transaction, so each statement commits at once. */
    boolean pay(String orderId) {
        jdbc.sql("insert into sale (id, state, begun) values (?, 'PAYING', ?)")
                .params(orderId, Timestamp.from(Instant.now()))
                .update(); // 2
        payments.authorise(orderId); // 3
        return finish(orderId);
    }

    /** Schedule it, with a time of a few minutes ago. */
    void recover(Instant begunBefore) {
        jdbc.sql("select id from sale where state = 'PAYING' and begun < ?")
                .param(Timestamp.from(begunBefore))
                .query(String.class)
                .list()
                .forEach(this::finish);
    }

    private boolean finish(String orderId) {
        OrderState order = payments.isAuthorised(orderId) ? checkout.confirm(orderId) : checkout.release(orderId); // 4
        boolean sold = order.status() == OrderStatus.CONFIRMED;
        if (sold) {
            payments.capture(orderId); // 5
        } else {
            payments.cancel(orderId);
        }
        jdbc.sql("update sale set state = ? where id = ?")
                .params(sold ? "SOLD" : "CANCELLED", orderId)
                .update(); // 6
        return sold;
    }
}
