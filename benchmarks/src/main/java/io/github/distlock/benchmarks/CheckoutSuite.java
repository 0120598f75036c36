package io.github.distlock.benchmarks;

import static io.github.distlock.testing.Conditions.eventually;
import static io.github.distlock.testing.Conditions.inThreads;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.distlock.stock.Cart;
import io.github.distlock.stock.CheckoutTemplate;
import io.github.distlock.stock.OrderStatus;
import io.github.distlock.stock.StockOptions;
import io.github.distlock.testing.App;
import io.github.distlock.testing.Relay;
import java.io.IOException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.IntPredicate;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.util.Assert;

/** A cart's round trips, its orders a second beside locks, and its memory. */
final class CheckoutSuite {
    private static final Duration HOLD = Duration.ofMinutes(15);
    private static final int ITEMS = 1000;
    private static final int LINES = 3;
    private static final int THREADS = 64;

    private final Bench bench;
    private final Relay network;
    private final App app;
    private final CheckoutTemplate checkout;
    private final StringRedisTemplate template;

    CheckoutSuite(Bench bench) {
        this.bench = bench;
        this.network = bench.closing(new Relay(bench.redis.port()));
        this.app = bench.app(network);
        this.checkout = app.checkout();
        this.template = new StringRedisTemplate(bench.lettuce(network.port()));
    }

    void run() throws IOException {
        for (int i = 0; i < ITEMS; i++) {
            app.stock().create("item" + i, 1_000_000_000, StockOptions.segments(3));
            bench.redis.call("SET", "units:item" + i, 1_000_000_000);
        }
        memory();
        throughput();
        roundTrips();
    }

    private void memory() {
        bench.report.table("Memory for a confirmed cart", "lines", "bytes for each cart");
        for (int lines : List.of(1, 3, 10)) {
            long before = settledMemory();
            inThreads(
                    50,
                    thread -> IntStream.range(0, 1000)
                            .forEach(i -> Assert.state(buy(first(lines)), "A cart was not sold")));
            bench.report.row(lines, (settledMemory() - before) / 50_000);
        }
    }

    private long settledMemory() {
        eventually(() -> assertThat(bench.redis.keys("distlock:checkout:*}")).isEmpty());
        return Long.parseLong(bench.redis.info("used_memory"));
    }

    private void throughput() {
        Locker lock4j = Locker.lock4j(bench, network.port());
        for (int items : List.of(LINES, ITEMS)) {
            Supplier<List<String>> pick = () -> ThreadLocalRandom.current()
                    .ints(0, items)
                    .distinct()
                    .limit(LINES)
                    .sorted()
                    .mapToObj(i -> "item" + i)
                    .toList();
            Contestant[] both = {
                bench.contestant("distlock, reserve and confirm", THREADS, thread -> buy(pick.get())),
                bench.contestant("lock4j, GET then SET", THREADS, thread -> buyUnderLocks(lock4j, pick.get(), 0))
            };
            String title = "Carts of %d lines from %,d items, %d threads".formatted(LINES, items, THREADS);
            network.delay(Duration.ZERO);
            bench.warmUpAndCompare(title + ", no delay", both);
            network.delay(NetworkSuite.EACH_WAY);
            bench.compare(title + ", 5ms each way", both);
        }
    }

    private void roundTrips() throws IOException {
        Calls.loadCounter(bench.redis);
        app.stock().create("gone", 0, StockOptions.segments(3));
        Map<String, IntPredicate> calls = new LinkedHashMap<>();
        calls.put(NetworkSuite.YARDSTICK, Calls.scriptByHand(template));
        for (int lines : List.of(1, 10)) {
            calls.put(
                    "reserve, lines: " + lines, thread -> reserve(Calls.newId(), first(lines)) == OrderStatus.RESERVED);
            calls.put("reserve and confirm, lines: " + lines, thread -> buy(first(lines)));
        }
        IntPredicate soldOut = thread -> reserve(Calls.newId(), List.of("item0", "gone")) == OrderStatus.SOLD_OUT;
        calls.put("reserve, sold out", soldOut);
        new NetworkSuite(bench).compare("A cart's round trips", calls);
        bench.compare("Carts after a sell-out, 5ms each way", bench.contestant("500 threads", 500, soldOut));
    }

    private OrderStatus reserve(String id, List<String> items) {
        Cart cart = Cart.of(id).by(Calls.newId());
        for (String item : items) {
            cart = cart.add(item, 1);
        }
        return checkout.reserve(cart, HOLD).status();
    }

    private boolean buy(List<String> items) {
        String id = Calls.newId();
        return reserve(id, items) == OrderStatus.RESERVED
                && checkout.confirm(id).status() == OrderStatus.CONFIRMED;
    }

    /** It locks the items in order, reads them all and writes them all. It holds nothing for a payment, and records no order. */
    private boolean buyUnderLocks(Locker locks, List<String> items, int locked) {
        if (locked == items.size()) {
            List<String> keys = items.stream().map(item -> "units:" + item).toList();
            List<String> units = keys.stream().map(template.opsForValue()::get).toList();
            IntStream.range(0, keys.size())
                    .forEach(i ->
                            template.opsForValue().set(keys.get(i), String.valueOf(Long.parseLong(units.get(i)) - 1)));
            return true;
        }
        AtomicBoolean bought = new AtomicBoolean();
        try {
            return locks.run(items.get(locked), () -> bought.set(buyUnderLocks(locks, items, locked + 1)))
                    && bought.get();
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    private static List<String> first(int items) {
        return IntStream.range(0, items).mapToObj(i -> "item" + i).toList();
    }
}
