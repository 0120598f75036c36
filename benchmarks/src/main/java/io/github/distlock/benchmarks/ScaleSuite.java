package io.github.distlock.benchmarks;

import static io.github.distlock.testing.Conditions.finish;
import static io.github.distlock.testing.Conditions.inThreads;
import static java.time.Duration.ofMillis;

import io.github.distlock.lock.LockHandle;
import io.github.distlock.lock.LockOptions;
import io.github.distlock.lock.LockTemplate;
import io.github.distlock.lock.LockType;
import io.github.distlock.lua.LuaCall;
import io.github.distlock.stock.StockOptions;
import io.github.distlock.stock.StockOrder;
import io.github.distlock.stock.StockTemplate;
import io.github.distlock.testing.App;
import io.github.distlock.testing.Cluster;
import io.github.distlock.testing.Relay;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;
import org.springframework.util.Assert;

/** Jobs at one size and at ten times that size, to show that their cost grows no faster. */
final class ScaleSuite {
    private final Bench bench;
    private final App app;

    ScaleSuite(Bench bench) {
        this.bench = bench;
        this.app = bench.app(bench.redis);
    }

    void run() {
        LockOptions shared = LockOptions.key("shared");
        Relay network = bench.closing(new Relay(bench.redis.port()));
        LockTemplate remote = bench.app(network).locks();
        network.delay(ofMillis(1));
        Cluster cluster = bench.closing(new Cluster(false));
        StockTemplate stock = bench.app(cluster).stock();
        bench.report.table("Ten times the size", "job", "figure", "n", "at n", "at 10 n");
        row("n READ holders come and go", "Redis's µs for each", 1000, n -> share(shared.type(LockType.READ), n));
        row("n holders of n permits come and go", "Redis's µs for each", 1000, n -> share(shared.permits(n), n));
        row("a lock on n free keys, no wait, 1ms each way", "ms", 100, n -> lockAll(remote, n));
        row("n `executeAsync` callbacks block for 100ms", "threads started", 1000, this::blockCallbacks);
        row("64 threads sell out n segments of 10 units", "scripts for each unit", 25, n -> sellOut(cluster, stock, n));
        row("`XACK` on a stream of n entries", "Redis's µs", 20_000, n -> onStream(n, "'XACK', 's', 'g', ARGV[1]"));
        row(
                "a capped `XADD` on a stream of n entries",
                "Redis's µs",
                20_000,
                n -> onStream(n, "'XADD', 's', 'MAXLEN', " + n + ", '*', 'f', 1"));
        row("n inline scripts of one `INCRBY`", "Redis's bytes for each", 100, this::inlineScripts);
    }

    /** The first run is a warm-up. */
    private void row(String job, String figure, int size, IntToDoubleFunction run) {
        double[] results = IntStream.of(size, size, 10 * size).mapToDouble(run).toArray();
        bench.report.row(job, figure, size, results[1], results[2]);
    }

    private double share(LockOptions options, int holders) {
        bench.redis.call("CONFIG", "RESETSTAT");
        IntStream.range(0, holders)
                .mapToObj(i -> app.locks().acquire(options))
                .toList()
                .forEach(LockHandle::close);
        return scriptMicros() / holders;
    }

    private static double lockAll(LockTemplate locks, int keys) {
        LockOptions all = LockOptions.keys(
                        IntStream.range(0, keys).mapToObj(i -> "key" + i).toList())
                .waitTime(Duration.ZERO);
        return Report.median(IntStream.range(0, 41).mapToDouble(round -> {
            long start = System.nanoTime();
            locks.run(all, lock -> {});
            return (System.nanoTime() - start) / 1e6;
        }));
    }

    private double blockCallbacks(int calls) {
        ThreadMXBean threads = ManagementFactory.getThreadMXBean();
        try (App fresh = new App(bench.redis)) {
            long before = threads.getTotalStartedThreadCount();
            finish(CompletableFuture.allOf(IntStream.range(0, calls)
                    .mapToObj(i -> fresh.lua()
                            .executeAsync(LuaCall.source("return 1"), long.class)
                            .thenRun(() -> LockSupport.parkNanos(ofMillis(100).toNanos())))
                    .toArray(CompletableFuture<?>[]::new)));
            return (double) (threads.getTotalStartedThreadCount() - before);
        }
    }

    /** On a cluster, where different segments cannot share a script. */
    private static double sellOut(Cluster cluster, StockTemplate stock, int segments) {
        String item = Calls.newId();
        int units = 10 * segments;
        stock.create(item, units, StockOptions.segments(segments));
        cluster.servers().forEach(master -> master.call("CONFIG", "RESETSTAT"));
        LongAdder sold = new LongAdder();
        inThreads(64, thread -> {
            while (stock.deduct(StockOrder.of(item, Calls.newId(), 1)).isSuccess()) {
                sold.increment();
            }
        });
        Assert.state(sold.sum() == units, "The item did not sell out exactly");
        return cluster.servers().stream()
                        .mapToDouble(master -> master.calls("evalsha"))
                        .sum()
                / units;
    }

    private double onStream(int entries, String command) {
        bench.redis.call("DEL", "s");
        bench.redis.call("EVAL", "for i = 1, ARGV[1] do redis.call('XADD', 's', i .. '-1', 'f', 1) end", 0, entries);
        bench.redis.call("XGROUP", "CREATE", "s", "g", 0);
        bench.redis.call("XREADGROUP", "GROUP", "g", "c", "COUNT", 200, "STREAMS", "s", ">");
        LuaCall call = LuaCall.source("return redis.call(" + command + ")");
        bench.redis.call("CONFIG", "RESETSTAT");
        IntStream.rangeClosed(1, 200).forEach(i -> app.lua().execute(call.args(i + "-1"), String.class));
        return scriptMicros() / 200;
    }

    private double inlineScripts(int count) {
        bench.redis.call("SCRIPT", "FLUSH");
        long before = scriptBytes();
        IntStream.range(0, count)
                .forEach(i ->
                        app.lua().execute(LuaCall.source("return redis.call('INCRBY', 'n', " + i + ")"), void.class));
        return (double) (scriptBytes() - before) / count;
    }

    /** The scripts' text and their compiled form. */
    private long scriptBytes() {
        bench.redis.call("EVAL", "collectgarbage()", 0);
        return List.of("used_memory_scripts", "used_memory_lua").stream()
                .mapToLong(field -> Long.parseLong(bench.redis.info(field)))
                .sum();
    }

    private double scriptMicros() {
        return Double.parseDouble(bench.redis.info("cmdstat_evalsha").replaceAll(".*,usec=(\\d+).*", "$1"));
    }
}
