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

/** An item with a million orders from a million buyers is adopted by a ledger, and rebuilt from it after Redis has lost it. */
final class LedgerSuite {
    private static final int ORDERS = 1_000_000;
    private static final StockOptions OPTIONS = StockOptions.segments(3).limitPerBuyer(1);
    private static final double MEGABYTE = 1 << 20;

    private final Bench bench;

    LedgerSuite(Bench bench) {
        this.bench = bench;
    }

    void run() {
        bench.report.table(
                "A ledger with a million orders",
                "database",
                "adoption, s",
                "rebuild, s",
                "more heap in a rebuild, MB",
                "Redis alone, MB",
                "mirror, MB");
        measure("PostgreSQL", bench.closing(SqlServer.postgres()));
        measure("MariaDB", bench.closing(SqlServer.mariadb()));
    }

    private void measure(String name, SqlServer database) {
        bench.redis.call("FLUSHALL");
        bench.app(bench.redis)
                .get(StockAdmin.class)
                .restore(
                        "phone",
                        ORDERS + 7,
                        OPTIONS,
                        IntStream.range(0, ORDERS).mapToObj(LedgerSuite::order).toList());
        double alone = redisMemory();
        HikariDataSource pool = bench.closing(new HikariDataSource());
        pool.setJdbcUrl(database.url());
        StockTemplate stock = bench.app(
                        bench.redis, App.bean(PlatformTransactionManager.class, new JdbcTransactionManager(pool)))
                .stock();

        double adoption = secondsToOpen(stock);
        bench.redis.call("FLUSHALL");
        double rebuild = secondsToOpen(stock);
        double mirror = redisMemory();
        bench.report.row(name, adoption, rebuild, heapOfRebuild(stock), alone, mirror);
    }

    /** A {@code create} waits for as long as it takes. */
    private static double secondsToOpen(StockTemplate stock) {
        long start = System.nanoTime();
        Assert.state(!stock.create("phone", 1, OPTIONS), "The item was lost");
        double seconds = (System.nanoTime() - start) / 1e9;
        Assert.state(
                stock.remaining("phone") == 7
                        && stock.deduct(order(ORDERS - 1)) == DeductResult.ALREADY_DEDUCTED
                        && stock.deduct(order(-1).by("buyer-0")) == DeductResult.LIMIT_REACHED,
                "The mirror is wrong");
        return seconds;
    }

    /** It has a rebuild of its own, since it collects all garbage twice a second. */
    private double heapOfRebuild(StockTemplate stock) {
        bench.redis.call("FLUSHALL");
        long before = liveHeap();
        long most = before;
        CompletableFuture<Double> rebuild = inThread(() -> secondsToOpen(stock));
        while (!rebuild.isDone()) {
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(500));
            most = Math.max(most, liveHeap());
        }
        rebuild.join();
        return (most - before) / MEGABYTE;
    }

    private static long liveHeap() {
        ManagementFactory.getMemoryMXBean().gc();
        return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
    }

    private double redisMemory() {
        return Long.parseLong(bench.redis.info("used_memory")) / MEGABYTE;
    }

    private static StockOrder order(int number) {
        return StockOrder.of("phone", "order-" + number, 1).by("buyer-" + number);
    }
}
