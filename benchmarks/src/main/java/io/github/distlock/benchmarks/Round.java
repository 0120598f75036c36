package io.github.distlock.benchmarks;

import static io.github.distlock.testing.Conditions.inThreads;

import io.github.distlock.testing.RedisProcess;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAccumulator;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;
import org.HdrHistogram.Histogram;

/**
 * One contestant's timed run, with every thread calling again and again.
 *
 * @param scripts the scripts and subscriptions sent, for each call
 * @param commands all that Redis ran, in scripts too, for each call
 * @param cpuMicros the time of Redis on the CPU, for each call
 * @param evenShare the part of the calls that threads with an even index made: the first client's, if there are two
 */
record Round(
        double perSecond,
        double p50,
        double p99,
        double scripts,
        double commands,
        double cpuMicros,
        double evenShare,
        long timeOuts) {

    static Round run(Contestant contestant, Duration time) {
        contestant.servers().forEach(server -> server.call("CONFIG", "RESETSTAT"));
        double cpuBefore = cpuSeconds(contestant);
        long longestPause = contestant.longestPause().toNanos();
        Histogram latencies = new Histogram(3);
        LongAdder even = new LongAdder();
        LongAdder timeOuts = new LongAdder();
        AtomicLong start = new AtomicLong();
        LongAccumulator end = new LongAccumulator(Math::max, Long.MIN_VALUE);
        inThreads(contestant.threads(), thread -> {
            Histogram own = new Histogram(2);
            start.compareAndSet(0, System.nanoTime());
            for (long before = System.nanoTime(); before - start.get() < time.toNanos(); ) {
                if (longestPause > 0) {
                    LockSupport.parkNanos(ThreadLocalRandom.current().nextLong(longestPause));
                    before = System.nanoTime();
                }
                if (!contestant.call().test(thread)) {
                    timeOuts.increment();
                }
                long after = System.nanoTime();
                own.recordValue(after - before);
                before = after;
            }
            end.accumulate(System.nanoTime());
            even.add(thread % 2 == 0 ? own.getTotalCount() : 0);
            synchronized (latencies) {
                latencies.add(own);
            }
        });
        double cpu = cpuSeconds(contestant) - cpuBefore;
        double calls = (double) latencies.getTotalCount();
        long commands = contestant.servers().stream()
                .mapToLong(server -> Long.parseLong(server.info("total_commands_processed")))
                .sum();
        long scripts = contestant.servers().stream()
                .flatMapToLong(server -> Stream.of("eval", "evalsha", "subscribe", "unsubscribe", "wait")
                        .mapToLong(server::calls))
                .sum();
        return new Round(
                (calls - timeOuts.sum()) * 1e9 / (end.get() - start.get()),
                latencies.getValueAtPercentile(50) / 1e6,
                latencies.getValueAtPercentile(99) / 1e6,
                scripts / calls,
                commands / calls,
                cpu * 1e6 / calls,
                even.sum() / calls,
                timeOuts.sum());
    }

    static double median(List<Round> rounds, ToDoubleFunction<Round> figure) {
        return Report.median(rounds.stream().mapToDouble(figure));
    }

    static double cpuSeconds(RedisProcess server) {
        return Double.parseDouble(server.info("used_cpu_sys")) + Double.parseDouble(server.info("used_cpu_user"));
    }

    private static double cpuSeconds(Contestant contestant) {
        return contestant.servers().stream().mapToDouble(Round::cpuSeconds).sum();
    }
}
