package io.github.distlock.benchmarks;

import static io.github.distlock.testing.Conditions.inThread;

import com.zaxxer.hikari.HikariDataSource;
import io.github.distlock.stock.DeductResult;
import io.github.distlock.stock.StockAdmin;
import io.github.distlock.stock.StockOptions;
import io.github.distlock.stock.StockOrder;
import io.github.distlock.stock.StockTemplate;
import io.github.distlock.testing.App;
import io.github.distlock.testing.SqlServer;
import java.lang.management.ManagementFactory;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.util.Assert;

/** An item with a million orders from a million buyers is rebuilt after Redis has lost it, and a smaller one is adopted. */
final class LedgerSuite {
    private static final int ORDERS = 1_000_000;
    private static final int ADOPTED = 100_000;
    private static final StockOptions OPTIONS = StockOptions.segments(3).limitPerBuyer(1);
    private static final double MEGABYTE = 1 << 20;

    private final Bench bench;

    LedgerSuite(Bench bench) {
        this.bench = bench;
    }

    void run() {
        bench.report.table(
                "The stock ledger", "database", "rebuild, s", "more heap meanwhile, MB", "mirror, MB", "adoption, s");
        measure("PostgreSQL", SqlServer.postgres());
        measure("MariaDB", SqlServer.mariadb("--innodb-buffer-pool-size=1G", "--innodb-log-file-size=512M"));
    }

    private void measure(String name, SqlServer database) {
        try (database;
                HikariDataSource pool = new HikariDataSource()) {
            pool.setJdbcUrl(database.url());
            try (App app = new App(
                    bench.redis, App.bean(PlatformTransactionManager.class, new JdbcTransactionManager(pool)))) {
                bench.redis.call("FLUSHALL");
                load(bench.app(bench.redis), "old", ADOPTED);
                double adoption = secondsToOpen(app.stock(), "old");
                load(app, "phone", ORDERS);
                secondsToOpen(app.stock(), "phone");

                bench.redis.call("FLUSHALL");
                double rebuild = secondsToOpen(app.stock(), "phone");
                double mirror = Long.parseLong(bench.redis.info("used_memory")) / MEGABYTE;
                bench.report.row(name, rebuild, heapOfRebuild(app.stock()), mirror, adoption);
            }
        }
    }

    private static void load(App app, String item, int orders) {
        app.get(StockAdmin.class)
                .restore(
                        item,
                        orders + 7,
                        OPTIONS,
                        IntStream.range(0, orders)
                                .mapToObj(number -> order(item, number))
                                .toList());
    }

    /** A {@code create} waits for as long as it takes. */
    private static double secondsToOpen(StockTemplate stock, String item) {
        long start = System.nanoTime();
        Assert.state(!stock.create(item, 1, OPTIONS), "The item was lost");
        double seconds = (System.nanoTime() - start) / 1e9;
        Assert.state(
                stock.remaining(item) == 7
                        && stock.deduct(order(item, 0)) == DeductResult.ALREADY_DEDUCTED
                        && stock.deduct(order(item, -1).by("buyer-0")) == DeductResult.LIMIT_REACHED,
                "The mirror is wrong");
        return seconds;
    }

    /** It has a rebuild of its own, since it collects all garbage each second. */
    private double heapOfRebuild(StockTemplate stock) {
        bench.redis.call("FLUSHALL");
        long before = liveHeap();
        long most = before;
        CompletableFuture<Double> rebuild = inThread(() -> secondsToOpen(stock, "phone"));
        while (!rebuild.isDone()) {
            LockSupport.parkNanos(TimeUnit.SECONDS.toNanos(1));
            most = Math.max(most, liveHeap());
        }
        rebuild.join();
        return (most - before) / MEGABYTE;
    }

    private static long liveHeap() {
        ManagementFactory.getMemoryMXBean().gc();
        return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
    }

    private static StockOrder order(String item, int number) {
        return StockOrder.of(item, "order-" + number, 1).by("buyer-" + number);
    }
}
