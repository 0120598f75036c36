package io.github.distlock.sample.demo;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.Arrays;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.BooleanSupplier;

/** One seller under a rush of buyers, each of whom wants one unit. */
final class Race {
    private static final int AT_ONCE = 32;

    private final String strategy;
    private final int stock;
    private final long[] nanos;
    private final long start = System.nanoTime();
    private long end = start;
    private int served;
    private int sold;
    private int failed;

    record Progress(
            String strategy,
            int stock,
            int buyers,
            int served,
            int sold,
            int oversold,
            int failed,
            long ordersPerSecond,
            double p99Millis) {}

    Race(String strategy, int stock, int buyers) {
        this.strategy = strategy;
        this.stock = stock;
        this.nanos = new long[buyers];
    }

    void start(BooleanSupplier buy) {
        ExecutorService buyers = Executors.newFixedThreadPool(AT_ONCE);
        for (int i = 0; i < nanos.length; i++) {
            buyers.execute(() -> {
                long arrived = System.nanoTime();
                try {
                    record(arrived, buy.getAsBoolean(), false);
                } catch (RuntimeException e) {
                    record(arrived, false, true);
                }
            });
        }
        buyers.shutdown();
    }

    synchronized boolean isOver() {
        return served == nanos.length;
    }

    synchronized Progress progress() {
        double p99 = served == 0
                ? 0
                : Arrays.stream(nanos, 0, served)
                                .sorted()
                                .skip(served * 99L / 100)
                                .findFirst()
                                .orElseThrow()
                        / 1e6;
        return new Progress(
                strategy,
                stock,
                nanos.length,
                served,
                sold,
                Math.max(0, sold - stock),
                failed,
                SECONDS.toNanos(served) / Math.max(1, end - start),
                p99);
    }

    private synchronized void record(long arrived, boolean bought, boolean threw) {
        end = System.nanoTime();
        nanos[served++] = end - arrived;
        sold += bought ? 1 : 0;
        failed += threw ? 1 : 0;
    }
}
