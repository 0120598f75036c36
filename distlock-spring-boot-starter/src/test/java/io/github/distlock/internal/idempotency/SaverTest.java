package io.github.distlock.internal.idempotency;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.distlock.idempotency.IdempotencyOptions;
import io.github.distlock.internal.Scheduler;
import io.github.distlock.simulation.VirtualTime;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SaverTest {
    @ParameterizedTest
    @CsvSource({"PT24H, PT10M", "PT30S, PT30S"})
    void aDatabaseThatStaysDownIsTriedForTenMinutesOrTheRecordsLife(Duration ttl, Duration limit) {
        Request request = new Request("pay", IdempotencyOptions.of("pay", "a").ttl(ttl), null, null, null, null);
        Run failing = new Run(request, null, List.of()) {
            @Override
            void save(Outcome last) {
                throw new IllegalStateException("down");
            }
        };

        VirtualTime time = new VirtualTime();
        Scheduler clock = time.newJvm();

        CompletableFuture<Boolean> saved = new Saver(clock, () -> false).save(request, failing, null);
        CompletableFuture<Duration> ended = saved.thenApply(over -> Duration.ofNanos(clock.now()));
        time.runUntil(limit.toNanos());

        assertThat(saved).isCompletedWithValue(false);
        assertThat(ended.join()).isBetween(limit.dividedBy(2), limit);
    }
}
