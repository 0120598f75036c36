package io.github.distlock.benchmarks;

import static io.github.distlock.testing.Conditions.finish;
import static io.github.distlock.testing.Conditions.inThread;
import static io.github.distlock.testing.Conditions.inThreads;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.github.distlock.stock.Cart;
import io.github.distlock.stock.CheckoutTemplate;
import io.github.distlock.stock.DeductResult;
import io.github.distlock.stock.OrderState;
import io.github.distlock.stock.OrderStatus;
import io.github.distlock.stock.StockAdmin;
import io.github.distlock.stock.StockOptions;
import io.github.distlock.stock.StockOrder;
import io.github.distlock.stock.StockTemplate;
import io.github.distlock.testing.App;
import io.github.distlock.testing.Relay;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.HdrHistogram.Histogram;
import org.HdrHistogram.SynchronizedHistogram;
import org.springframework.util.Assert;

/** Expiry and a restore at scale, over the relay, and what they do to the calls beside them. */
final class BacklogSuite {
    private static final int CARTS = 100_000;
    private static final int ORDERS = 1_000_000;
    private static final StockOptions OPTIONS = StockOptions.segments(3).limitPerBuyer(1);

    private final Bench bench;
    private final App app;
    private final CheckoutTemplate checkout;
    private final StockTemplate stock;

    BacklogSuite(Bench bench) {
        Relay network = bench.closing(new Relay(bench.redis.port()));
        network.delay(NetworkSuite.EACH_WAY);
        this.bench = bench;
        this.app = bench.app(network);
        this.checkout = app.checkout();
        this.stock = app.stock();
    }

    void run() {
        stock.create("beside", 1_000_000_000, StockOptions.segments(3));
        bench.report.table(
                "Backlogs",
                "work",
                "seconds",
                "a second",
                "reserve beside it: p50, ms",
                "p99, ms",
                "longest, ms",
                "failures");
        expire(1);
        expire(3);
        List<StockOrder> sold = IntStream.range(0, ORDERS)
                .mapToObj(i -> StockOrder.of("lost", Calls.newId(), 1).by(Calls.newId()))
                .toList();
        beside(
                "restore of 1,000,000 orders",
                ORDERS,
                () -> app.get(StockAdmin.class).restore("lost", ORDERS + 7, OPTIONS, sold));
        Assert.state(
                stock.remaining("lost") == 7 && stock.deduct(sold.get(ORDERS - 1)) == DeductResult.ALREADY_DEDUCTED,
                "The restore is wrong");
        loneExpiries();
    }

    private void expire(int lines) {
        List<String> items = IntStream.range(0, lines)
                .mapToObj(i -> "item" + lines + "." + i)
                .toList();
        items.forEach(item -> stock.create(item, CARTS, OPTIONS));
        Instant end = Instant.now().plusSeconds(45);
        inThreads(
                400,
                thread -> IntStream.range(0, CARTS / 400)
                        .forEach(i -> reserve(items, Duration.between(Instant.now(), end))));
        Assert.state(items.stream().allMatch(item -> stock.remaining(item) == 0), "Not every unit is held");
        await(() -> Instant.now().isAfter(end));
        beside(
                "100,000 carts expire, lines: " + lines,
                CARTS,
                () -> await(() -> items.stream().allMatch(item -> stock.remaining(item) == CARTS)));
    }

    private void loneExpiries() {
        stock.create("lone", 1, OPTIONS);
        LongSummaryStatistics millis = new LongSummaryStatistics();
        for (int round = 0; round < 30; round++) {
            Instant end = reserve(List.of("lone"), Duration.ofMillis(100 + 17L * round))
                    .expiresAt()
                    .orElseThrow();
            await(() -> stock.remaining("lone") == 1);
            millis.accept(Duration.between(end, Instant.now()).toMillis());
        }
        bench.report.table("A lone cart expires", "carts", "on sale again after, ms");
        bench.report.row(millis.getCount(), Report.range(millis.getMin(), millis.getMax()));
    }

    /** Times the work, while eight callers on the same instance reserve carts of another item. */
    private void beside(String name, int count, Runnable work) {
        Histogram latencies = new SynchronizedHistogram(3);
        LongAdder failures = new LongAdder();
        AtomicBoolean over = new AtomicBoolean();
        Future<Boolean> callers = inThread(() -> {
            inThreads(8, thread -> {
                while (!over.get()) {
                    long before = System.nanoTime();
                    failures.add(catchThrowable(() -> reserve(List.of("beside"), Duration.ofHours(1))) == null ? 0 : 1);
                    latencies.recordValue(System.nanoTime() - before);
                }
            });
            return true;
        });
        long start = System.nanoTime();
        work.run();
        double seconds = (System.nanoTime() - start) / 1e9;
        over.set(true);
        finish(callers);
        bench.report.row(
                name,
                seconds,
                count / seconds,
                latencies.getValueAtPercentile(50) / 1e6,
                latencies.getValueAtPercentile(99) / 1e6,
                latencies.getMaxValue() / 1e6,
                failures.sum());
    }

    private OrderState reserve(List<String> items, Duration hold) {
        Cart cart = new Cart(
                Calls.newId(), Calls.newId(), items.stream().collect(Collectors.toMap(item -> item, item -> 1L)));
        OrderState order = checkout.reserve(cart, hold);
        Assert.state(order.status() == OrderStatus.RESERVED, "A cart was not reserved");
        return order;
    }

    private static void await(BooleanSupplier condition) {
        org.awaitility.Awaitility.await()
                .pollInSameThread()
                .pollInterval(Duration.ofMillis(10))
                .atMost(Duration.ofMinutes(5))
                .until(condition::getAsBoolean);
    }
}
