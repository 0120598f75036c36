package io.github.distlock.internal.checkout;

import io.github.distlock.stock.Cart;
import io.github.distlock.stock.CheckoutTemplate;
import io.github.distlock.stock.StockAdmin;
import io.github.distlock.stock.StockOptions;
import io.github.distlock.stock.StockTemplate;
import io.github.distlock.testing.Relay;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** For tests on a single server and on a cluster. Redis is emptied before each, and each has items of its own. */
@ParameterizedClass
@MethodSource("shops")
abstract class InEachShop {
    static final Duration HOLD = Duration.ofMinutes(15);

    final String phone = "{ph} one:库" + UUID.randomUUID();
    final String cover = "cover " + UUID.randomUUID();

    @Parameter
    Shop shop;

    StockTemplate stock;
    CheckoutTemplate checkout;
    StockAdmin admin;

    static Stream<Named<Shop>> shops() {
        return Stream.of("single", "cluster").map(topology -> Named.of(topology, new Shop(topology)));
    }

    @BeforeEach
    void empty() {
        shop.relays.forEach(Relay::heal);
        shop.servers().forEach(server -> server.call("FLUSHALL"));
        stock = shop.one.stock();
        checkout = shop.one.checkout();
        admin = shop.one.get(StockAdmin.class);
    }

    /** Five phones, at most two for each buyer, and nine covers. */
    void createItems() {
        stock.create(phone, 5, StockOptions.segments(3).limitPerBuyer(2));
        stock.create(cover, 9, StockOptions.segments(3));
    }

    Cart cart(String id, long phones, long covers) {
        return Cart.of(id).by("ann").add(phone, phones).add(cover, covers);
    }

    List<Long> left() {
        return shop.remaining(phone, cover);
    }
}
