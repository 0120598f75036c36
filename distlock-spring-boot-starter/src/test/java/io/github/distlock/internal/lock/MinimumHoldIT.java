package io.github.distlock.internal.lock;

import static io.github.distlock.testing.Conditions.finish;
import static io.github.distlock.testing.Conditions.inThread;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.github.distlock.lock.DistributedLock;
import io.github.distlock.lock.LockOptions;
import io.github.distlock.lock.OnBusy;
import io.github.distlock.testing.App;
import io.github.distlock.testing.OnRedis;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.resilience.annotation.EnableResilientMethods;
import org.springframework.resilience.annotation.Retryable;
import reactor.core.publisher.Mono;

class MinimumHoldIT extends OnRedis {
    private final AtomicInteger runs = new AtomicInteger();

    private App instance() {
        runs.set(0);
        return app(Job.class, "distlock.lock.wait-time=1h");
    }

    @Test
    void aJobThatIsTakenIsSkippedAndDoesNotWaitOutTheHold() {
        Job first = instance().get(Job.class);
        Job second = instance().get(Job.class);
        first.tick(runs::incrementAndGet);
        finish(inThread(() -> {
            second.tick(runs::incrementAndGet);
            return true;
        }));
        assertThat(runs).hasValue(1);
    }

    @Test
    void aWaitTimeOnTheAnnotationStillCounts() {
        App app = instance();
        app.get(Job.class).tick(() -> {});
        Future<Integer> patient = inThread(() -> app.get(Job.class).patiently(runs));
        app.awaitWaiters(1);
        app.locks().forceRelease(LockOptions.key("job"));
        assertThat(finish(patient)).isOne();
    }

    @ParameterizedTest
    @ValueSource(strings = {"skip", "fallback", "mono"})
    void aRetryThatFindsItsOwnHoldEndsInTheRunsException(String kind) {
        Job job = instance().get(Job.class);
        Runnable failing = () -> {
            throw new IllegalStateException("run " + runs.incrementAndGet());
        };
        Runnable call = () -> {
            switch (kind) {
                case "skip" -> job.retried(failing);
                case "fallback" -> job.retriedWithFallback(failing);
                default -> job.retriedMono(failing).block();
            }
        };
        assertThat(NestedExceptionUtils.getMostSpecificCause(catchThrowable(call::run)))
                .hasMessage("run 1");
        assertThat(redis.keys("lock:*")).as("the hold stays").containsExactly("lock:job");
        call.run();
        assertThat(runs).as("the next tick is skipped").hasValue(1);
    }

    @EnableResilientMethods(proxyTargetClass = true)
    static class Job {
        @DistributedLock(key = "'job'", minHoldTime = "10m", onBusy = OnBusy.SKIP)
        public void tick(Runnable work) {
            work.run();
        }

        @DistributedLock(key = "'job'", minHoldTime = "10m", onBusy = OnBusy.SKIP, waitTime = "60s")
        public Integer patiently(AtomicInteger runs) {
            return runs.incrementAndGet();
        }

        @Retryable(delay = 1)
        @DistributedLock(key = "'job'", minHoldTime = "10m", onBusy = OnBusy.SKIP)
        public void retried(Runnable work) {
            work.run();
        }

        @Retryable(delay = 1)
        @DistributedLock(key = "'job'", minHoldTime = "10m", waitTime = "0s", fallback = "nothing")
        public void retriedWithFallback(Runnable work) {
            work.run();
        }

        void nothing(Runnable work) {}

        @Retryable(delay = 1)
        @DistributedLock(key = "'job'", minHoldTime = "10m", onBusy = OnBusy.SKIP)
        public Mono<Void> retriedMono(Runnable work) {
            return Mono.fromRunnable(work);
        }
    }
}
