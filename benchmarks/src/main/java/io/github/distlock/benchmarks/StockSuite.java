package io.github.distlock.benchmarks;

import static io.github.distlock.testing.Conditions.inThreads;
import static java.time.Duration.ofSeconds;

import io.github.distlock.stock.DeductResult;
import io.github.distlock.stock.StockOptions;
import io.github.distlock.stock.StockOrder;
import io.github.distlock.stock.StockTemplate;
import io.github.distlock.testing.Cluster;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

/** Segmented stock against a lock, its memory, and its spread over a cluster. */
final class StockSuite {
    private final Bench bench;

    StockSuite(Bench bench) {
        this.bench = bench;
    }

    void run() {
        StockTemplate stock = bench.app(bench.redis).stock();
        stock.create("plenty", 1_000_000_000, StockOptions.segments(3));
        stock.create("gone", 0, StockOptions.segments(3));
        long before = Long.parseLong(bench.redis.info("used_memory"));
        inThreads(50, thread -> IntStream.range(0, 4000).forEach(i -> deduct(stock, "plenty")));
        bench.report.table("Memory in Redis", "orders with 19-digit ids and no buyer", "bytes for each");
        bench.report.row(200_000, (Long.parseLong(bench.redis.info("used_memory")) - before) / 200_000);

        bench.warmUpAndCompare(
                "StockTemplate, 64 threads",
                bench.contestant("distlock", 64, thread -> deduct(stock, "plenty") == DeductResult.DEDUCTED),
                bench.contestant("distlock, SOLD_OUT", 64, thread -> deduct(stock, "gone") == DeductResult.SOLD_OUT),
                bench.contestant(
                        "lock4j, GET then SET",
                        64,
                        Locker.calls(List.of(Locker.lock4j(bench)), 1, bench.getThenSet())));
        onACluster();
    }

    private void onACluster() {
        Cluster cluster = bench.closing(new Cluster(false));
        StockTemplate stock = bench.app(cluster).stock();
        bench.report.table(
                "Each master's share on a cluster of three, 64 threads",
                "segments",
                "orders/s",
                "scripts, %",
                "CPU time, %",
                "busiest master's CPU, µs an order");
        for (int segments : List.of(1, 3)) {
            String item = "item" + segments;
            stock.create(item, 1_000_000_000, StockOptions.segments(segments));
            Contestant orders =
                    new Contestant(item, 64, thread -> deduct(stock, item).isSuccess(), cluster.servers());
            Round.run(orders, ofSeconds(3));
            double[] before = cpu(cluster);
            Round round = Round.run(orders, ofSeconds(10));
            double[] after = cpu(cluster);
            double[] used = IntStream.range(0, after.length)
                    .mapToDouble(i -> after[i] - before[i])
                    .toArray();
            double[] scripts = cluster.servers().stream()
                    .mapToDouble(master -> master.calls("evalsha"))
                    .toArray();
            bench.report.row(
                    segments,
                    Math.round(round.perSecond()),
                    shares(scripts),
                    shares(used),
                    DoubleStream.of(used).max().orElseThrow()
                            * round.cpuMicros()
                            / DoubleStream.of(used).sum());
        }
    }

    private DeductResult deduct(StockTemplate stock, String item) {
        return stock.deduct(StockOrder.of(item, Calls.newId(), 1));
    }

    private static double[] cpu(Cluster cluster) {
        return cluster.servers().stream().mapToDouble(Round::cpuSeconds).toArray();
    }

    private static String shares(double[] parts) {
        return DoubleStream.of(parts)
                .mapToObj(part -> String.valueOf(
                        Math.round(100 * part / DoubleStream.of(parts).sum())))
                .collect(Collectors.joining(" / "));
    }
}
