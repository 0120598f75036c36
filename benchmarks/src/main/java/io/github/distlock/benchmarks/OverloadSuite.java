package io.github.distlock.benchmarks;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;

import io.github.distlock.OutcomeUnknownException;
import io.github.distlock.StoreUnavailableException;
import io.github.distlock.lock.LockBusyException;
import io.github.distlock.lock.LockOptions;
import io.github.distlock.lock.LockType;
import io.github.distlock.lua.LuaCall;
import io.github.distlock.stock.Cart;
import io.github.distlock.stock.DeductResult;
import io.github.distlock.stock.OrderStatus;
import io.github.distlock.stock.StockOptions;
import io.github.distlock.stock.StockOrder;
import io.github.distlock.testing.App;
import io.github.distlock.testing.Relay;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.HdrHistogram.ConcurrentHistogram;
import org.HdrHistogram.Histogram;

/** Each workload with a few callers and with far too many. A caller that is refused calls again at once. */
final class OverloadSuite {
    private static final LuaCall SLOW = LuaCall.source("for i = 1, 100000 do end return redis.call('INCR', KEYS[1])")
            .keys("runs");

    private final Bench bench;

    OverloadSuite(Bench bench) {
        this.bench = bench;
    }

    void run() {
        App app = bench.app(bench.redis);
        bench.report.table(
                "Overload",
                "workload",
                "callers",
                "answers/s",
                "refused unsent",
                "p50 of those, ms",
                "unknown",
                "sent for each call");
        measure("a slow script", 20, 4000, () -> app.lua().execute(SLOW, Long.class) != null);

        Map<String, Long> lines = IntStream.range(0, 30).boxed().collect(Collectors.toMap(i -> "item" + i, i -> 1L));
        lines.keySet().forEach(item -> app.stock().create(item, 1_000_000_000, StockOptions.segments(1)));
        measure(
                "carts of 30 lines",
                64,
                5000,
                () -> app.checkout()
                                .reserve(new Cart(Calls.newId(), null, lines), ofMinutes(15))
                                .status()
                        == OrderStatus.RESERVED);
        bench.redis.call("FLUSHALL");

        List<App> both = List.of(app, bench.app(bench.redis));
        measure(
                "READ, with one WRITE in ten",
                50,
                500,
                () -> hold(both, ThreadLocalRandom.current().nextInt(10) == 0 ? LockType.WRITE : LockType.READ));
        measure("FAIR", 50, 500, () -> hold(both, LockType.FAIR));

        Relay network = bench.closing(new Relay(bench.redis.port()));
        App far = bench.app(network);
        network.delay(ofMillis(30));
        for (int segments : List.of(1, 3)) {
            String item = "gone" + segments;
            far.stock().create(item, 0, StockOptions.segments(segments));
            measure(
                    "sold out, 30ms away, segments: " + segments,
                    100,
                    1000,
                    () -> far.stock().deduct(StockOrder.of(item, Calls.newId(), 1)) == DeductResult.SOLD_OUT);
        }
    }

    private static boolean hold(List<App> apps, LockType type) {
        try {
            apps.get(ThreadLocalRandom.current().nextInt(apps.size()))
                    .locks()
                    .run(LockOptions.key("k").type(type), lock -> LockSupport.parkNanos(1_000_000));
            return true;
        } catch (LockBusyException e) {
            return false;
        }
    }

    private void measure(String workload, int few, int many, BooleanSupplier call) {
        bench.warmUp(bench.contestant(workload, few, thread -> call.getAsBoolean()));
        for (int callers : List.of(few, many)) {
            Histogram refusals = new ConcurrentHistogram(2);
            LongAdder unknown = new LongAdder();
            Round round = Round.run(
                    bench.contestant(workload, callers, thread -> {
                        long start = System.nanoTime();
                        try {
                            return call.getAsBoolean();
                        } catch (StoreUnavailableException e) {
                            refusals.recordValue(System.nanoTime() - start);
                        } catch (OutcomeUnknownException e) {
                            unknown.increment();
                        }
                        return false;
                    }),
                    ofSeconds(10));
            bench.report.row(
                    workload,
                    callers,
                    Math.round(round.perSecond()),
                    refusals.getTotalCount(),
                    Math.round(refusals.getValueAtPercentile(50) / 1e6),
                    unknown.sum(),
                    round.scripts());
        }
    }
}
