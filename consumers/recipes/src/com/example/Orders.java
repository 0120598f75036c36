package com.example;

import io.github.distlock.stock.Cart;
import io.github.distlock.stock.CartExpiredEvent;
import io.github.distlock.stock.CheckoutTemplate;
import io.github.distlock.stock.OrderState;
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
    public OrderStatus place(@PathVariable String id) {
        OrderStatus status = checkout.reserve(Cart.of(id).add("ticket", 1), Duration.ofMinutes(15))
                .status();
        if (status == OrderStatus.RESERVED) {
            database.update(
                    "insert into orders select ?, 'unpaid' where not exists (select 1 from orders where id = ?)",
                    id,
                    id);
        }
        return status;
    }

    @PostMapping("/orders/{id}/hold")
    public OrderStatus extend(@PathVariable String id, @RequestParam int seconds) {
        return follow(id, checkout.extend(id, Duration.ofSeconds(seconds)));
    }

    @PostMapping("/orders/{id}/payment")
    @Transactional
    public OrderStatus pay(@PathVariable String id) {
        return follow(id, checkout.confirm(id));
    }

    @EventListener
    @Transactional
    public void onExpiry(CartExpiredEvent event) {
        follow(event.orderId(), event.order());
    }

    private OrderStatus follow(String id, OrderState cart) {
        if (cart.status() != OrderStatus.RESERVED) {
            String status = cart.status() == OrderStatus.CONFIRMED ? "paid" : "cancelled";
            database.update("update orders set status = ? where id = ? and status = 'unpaid'", status, id);
        }
        return cart.status();
    }
}
