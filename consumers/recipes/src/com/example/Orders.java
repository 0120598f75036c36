package com.example;

import io.github.distlock.stock.Cart;
import io.github.distlock.stock.CartExpiredEvent;
import io.github.distlock.stock.CheckoutTemplate;
import io.github.distlock.stock.OrderStatus;
import java.time.Duration;
import org.springframework.context.event.EventListener;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

@RestController
class Orders {
    private final CheckoutTemplate checkout;
    private final JdbcTemplate database;

    Orders(CheckoutTemplate checkout, JdbcTemplate database) {
        this.checkout = checkout;
        this.database = database;
    }

    @PostMapping("/orders/{id}")
    public OrderStatus place(@PathVariable String id, @RequestParam int seconds) {
        // The row comes first, so that no cart can expire before it is there.
        database.update("insert into orders (id, status) values (?, 'unpaid')", id);
        OrderStatus status = checkout.reserve(Cart.of(id).add("ticket", 1), Duration.ofSeconds(seconds))
                .status();
        if (status != OrderStatus.RESERVED) {
            cancel(id);
        }
        return status;
    }

    @PostMapping("/orders/{id}/payment")
    @Transactional
    public boolean pay(@PathVariable String id) {
        return checkout.confirm(id).status() == OrderStatus.CONFIRMED
                && database.update("update orders set status = 'paid' where id = ?", id) == 1;
    }

    @EventListener
    @Transactional
    public void onExpiry(CartExpiredEvent event) {
        cancel(event.orderId());
    }

    private void cancel(String id) {
        database.update("update orders set status = 'cancelled' where id = ? and status = 'unpaid'", id);
    }
}
