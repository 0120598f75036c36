package io.github.distlock.internal.checkout;

import static io.github.distlock.testing.Conditions.eventually;
import static io.github.distlock.testing.Conditions.finish;
import static io.github.distlock.testing.Conditions.inThread;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.distlock.stock.Cart;
import io.github.distlock.stock.OrderState;
import io.github.distlock.stock.OrderStatus;
import io.github.distlock.stock.StockOptions;
import io.github.distlock.testing.App;
import io.github.distlock.testing.OnRedis;
import io.github.distlock.testing.Relay;
import io.github.distlock.testing.Timers;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class RoundTripsIT extends OnRedis {

    @Test
    void aCartsLinesAreAllSentBeforeAnyIsAnsweredWithOneRequestBeforeAndOneAfter() {
        Relay relay = relay();
        App app = app(relay, Timers.slowed(Sweeper.SWEEP));
        Map<String, Long> lines = IntStream.range(0, 10).boxed().collect(Collectors.toMap(i -> "item" + i, i -> 1L));
        lines.keySet().forEach(item -> app.stock().create(item, 2, StockOptions.segments(1)));
        app.checkout().reserve(new Cart("loads the scripts", null, lines), ofSeconds(60));
        List<String> others = new CopyOnWriteArrayList<>();
        AtomicBoolean held = new AtomicBoolean();
        relay.loseRequests(request -> {
            if (request.contains("distlock:checkout") || request.contains("distlock:stock:item")) {
                others.add(request);
            } else if (request.contains("#") && !held.getAndSet(true)) {
                relay.holdReplies();
            }
            return false;
        });

        Future<OrderState> order =
                inThread(() -> app.checkout().reserve(new Cart("timed", null, lines), ofSeconds(60)));
        eventually(() -> assertThat(redis.keys("distlock:stock:*:timed")).hasSize(10));
        assertThat(others).hasSize(1);
        relay.passReplies();
        assertThat(finish(order).status()).isEqualTo(OrderStatus.RESERVED);
        assertThat(others).hasSize(2);
    }
}
