package io.github.distlock.internal.ledger;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.distlock.stock.Cart;
import io.github.distlock.stock.CheckoutTemplate;
import io.github.distlock.stock.DeductResult;
import io.github.distlock.stock.StockOptions;
import io.github.distlock.stock.StockOrder;
import io.github.distlock.stock.StockTemplate;
import io.github.distlock.testing.RedisProcess;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.stream.IntStream;

/** For tests of the ledger. Each has an item and ids of its own, since the tables stay. */
abstract class InMall {
    static final Duration HOLD = Duration.ofMinutes(15);
    static final StockOptions ANY = StockOptions.segments(3);
    static final StockOptions ONE_EACH = ANY.limitPerBuyer(1);

    final String item = UUID.randomUUID().toString();
    final Mall mall;
    final Till one;
    final Till other;
    final RedisProcess redis;
    final StockTemplate stock;
    final CheckoutTemplate checkout;

    InMall(Mall mall) {
        this.mall = mall;
        one = mall.one;
        other = mall.other;
        redis = mall.redis;
        stock = one.stock;
        checkout = one.checkout;
        redis.call("FLUSHALL");
    }

    /** One unit for the buyer of that number. */
    StockOrder order(int number) {
        return StockOrder.of(item, id(number), 1).by("buyer " + number);
    }

    Cart cart(int number) {
        return Cart.of(id(number)).by("buyer " + number).add(item, 1);
    }

    String id(int number) {
        return item + "-" + number;
    }

    String mirror() {
        return "distlock:mirror:{" + redis.call("HGET", "distlock:stock:item:" + item, "mirror") + "}";
    }

    /** Sells to these buyers, and counts those who get their unit. */
    long sell(Till till, int from, int until) {
        return IntStream.range(from, until)
                .filter(number -> till.stock.deduct(order(number)) == DeductResult.DEDUCTED)
                .count();
    }

    void assertLeft(long units) {
        assertThat(List.of(stock.remaining(item), other.stock.remaining(item))).containsOnly(units);
    }

    /** Also after Redis has been rebuilt from the ledger. */
    void assertLeftForGood(long units) {
        assertLeft(units);
        redis.call("FLUSHALL");
        assertLeft(units);
    }
}
