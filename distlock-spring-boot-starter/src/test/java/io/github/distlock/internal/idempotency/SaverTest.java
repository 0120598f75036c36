package io.github.distlock.internal.idempotency;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.distlock.idempotency.IdempotencyOptions;
import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.Timer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SaverTest {
    private long clock;

    /** Each pause is over at once. */
    private final Scheduler jumping = new Scheduler() {
        @Override
        public long now() {
            return clock;
        }

        @Override
        public Future<?> at(Timer kind, long instant, Runnable task) {
            clock = instant;
            task.run();
            return completedFuture(true);
        }

        @Override
        public void offload(Runnable task) {
            task.run();
        }
    };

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

        assertThat(new Saver(jumping, () -> false).save(request, failing, null)).isCompletedWithValue(false);
        assertThat(Duration.ofNanos(clock)).isBetween(limit.dividedBy(2), limit);
    }
}
