package io.github.distlock.benchmarks;

import static io.github.distlock.testing.Conditions.inThreads;

import io.github.distlock.lock.LockHandle;
import io.github.distlock.lock.LockOptions;
import io.github.distlock.lock.LockTemplate;
import java.lang.management.ManagementFactory;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.springframework.util.Assert;

/** What grows with the number of held locks and of waiters. */
final class GrowthSuite {
    private final Bench bench;

    GrowthSuite(Bench bench) {
        this.bench = bench;
    }

    void run() throws Exception {
        LockTemplate locks = bench.app(bench.redis).locks();
        bench.report.table(
                "Held locks, over one lease of 30s",
                "locks",
                "heap for each, bytes",
                "renewals",
                "scripts that carried them");
        for (int count : List.of(10_000, 100_000)) {
            LockHandle[] held = new LockHandle[count];
            forEachIndex(count, i -> held[i] = locks.acquire(LockOptions.key("order:" + i)));
            bench.redis.call("CONFIG", "RESETSTAT");
            Thread.sleep(30_000);
            long renewals = bench.redis.calls("pexpire");
            long scripts = bench.redis.calls("evalsha");
            Assert.state(Stream.of(held).allMatch(LockHandle::isHeld), "A lock was lost");
            // Measured across the release, by when the remains of earlier suites are gone.
            long whileHeld = heap();
            forEachIndex(count, i -> held[i].close());
            Arrays.fill(held, null);
            bench.report.row(count, (whileHeld - heap()) / count, renewals, scripts);
        }

        List<Locker> clients = List.of(Locker.distlock(bench, bench.redis), Locker.distlock(bench, bench.redis));
        bench.compare(
                "Waiters on one hot key, 2 clients",
                Stream.of(64, 640)
                        .map(threads ->
                                bench.contestant(threads + " threads", threads, Locker.calls(clients, 1, () -> {})))
                        .toArray(Contestant[]::new));
    }

    private static void forEachIndex(int count, IntConsumer task) {
        inThreads(
                50,
                thread -> IntStream.iterate(thread, i -> i < count, i -> i + 50).forEach(task));
    }

    private static long heap() {
        ManagementFactory.getMemoryMXBean().gc();
        return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
    }
}
