package io.github.distlock.internal.lock;

import static io.github.distlock.testing.Conditions.inThreads;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.distlock.DistlockException;
import io.github.distlock.lock.LockBusyException;
import io.github.distlock.lock.LockOptions;
import io.github.distlock.lock.LockTemplate;
import io.github.distlock.lock.LockType;
import io.github.distlock.testing.App;
import java.util.Comparator;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;

/** Seeded threads that mix instances, types, time-outs, interrupts and re-entry, and the check of their history. */
final class Stress {
    private final List<App> apps;
    private final List<LockType> types;
    private final long seed;
    private final AtomicLong clock = new AtomicLong();
    private final Queue<Held> history = new ConcurrentLinkedQueue<>();

    /** A reader's token is 0. */
    private record Held(String key, long token, long from, long until) {}

    Stress(List<App> apps, List<LockType> types, long seed) {
        this.apps = apps;
        this.types = types;
        this.seed = seed;
    }

    void run(int threads, int calls) {
        inThreads(threads, thread -> {
            Random random = new Random(seed + thread);
            for (int i = 0; i < calls; i++) {
                call(apps.get(thread % apps.size()).locks(), random);
            }
        });
        assertThat(history).hasSizeGreaterThan(threads * calls / 4);
        history.stream().collect(Collectors.groupingBy(Held::key)).values().forEach(Stress::check);
    }

    private void call(LockTemplate locks, Random random) {
        LockType type = random.nextBoolean() ? LockType.EXCLUSIVE : types.get(random.nextInt(types.size()));
        List<String> keys = random.nextInt(6) == 0 ? List.of("b", "a") : List.of(random.nextInt(4) == 0 ? "b" : "a");
        LockOptions options = LockOptions.keys(keys)
                .type(type)
                .waitTime(ofMillis(random.nextInt(4) == 0 ? random.nextInt(4) : 60_000));
        boolean reenters = random.nextBoolean();
        long pause = random.nextInt(300_000);
        Thread self = Thread.currentThread();
        CompletableFuture<Void> interrupt = random.nextInt(8) > 0
                ? null
                : CompletableFuture.runAsync(
                        self::interrupt, CompletableFuture.delayedExecutor(random.nextInt(2000), MICROSECONDS));
        try {
            locks.run(options, lock -> {
                long from = clock.incrementAndGet();
                LockSupport.parkNanos(pause);
                if (reenters) {
                    locks.run(options, inner -> {});
                }
                keys.forEach(key -> history.add(new Held(
                        key, type == LockType.READ ? 0 : lock.fencingToken(key), from, clock.incrementAndGet())));
            });
        } catch (LockBusyException e) {
            assertThat(options.getWaitTime()).isLessThan(ofSeconds(1));
        } catch (DistlockException e) {
            assertThat(e).hasMessageContaining("Interrupted");
        }
        if (interrupt != null) {
            interrupt.join();
            assertThat(Thread.interrupted()).as("the flag is kept").isTrue();
        }
    }

    private static void check(List<Held> holds) {
        long token = 0;
        long soleUntil = 0;
        long anyUntil = 0;
        for (Held hold :
                holds.stream().sorted(Comparator.comparingLong(Held::from)).toList()) {
            assertThat(hold.from())
                    .as("%s overlaps no other", hold)
                    .isGreaterThan(hold.token() == 0 ? soleUntil : anyUntil);
            if (hold.token() != 0) {
                assertThat(hold.token()).isGreaterThan(token);
                token = hold.token();
                soleUntil = hold.until();
            }
            anyUntil = Math.max(anyUntil, hold.until());
        }
    }
}
