package io.github.distlock.internal.stock;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.distlock.internal.Timer;
import io.github.distlock.testing.Timers;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class SerialQueueTest {
    private final SerialQueue queue = new SerialQueue();
    private final Timers clock = new Timers(Timer.WAIT_TIME);
    private final CompletableFuture<Integer> blocker = new CompletableFuture<>();
    private final AtomicInteger runs = new AtomicInteger();

    @Test
    void aLongQueueOfTasksThatEndAtOnceRunsInOrder() {
        enqueue(() -> blocker);
        List<CompletableFuture<Integer>> behind =
                Stream.generate(() -> enqueue(this::count)).limit(50_000).toList();

        blocker.completeExceptionally(new IllegalStateException());

        assertThat(behind.stream().map(task -> task.getNow(-1)).toList())
                .isEqualTo(IntStream.range(0, 50_000).boxed().toList());
    }

    @Test
    void aTaskWhoseTurnComesTooLateNeverRunsAndLetsNobodyOvertake() {
        enqueue(() -> blocker);
        CompletableFuture<Integer> late = enqueue(this::count);
        clock.fireHeld();
        CompletableFuture<Integer> next = enqueue(this::count);

        assertThat(late).isCompletedExceptionally();
        assertThat(next).isNotDone();
        blocker.complete(0);
        assertThat(next).isCompletedWithValue(0);
    }

    private CompletableFuture<Integer> count() {
        return completedFuture(runs.getAndIncrement());
    }

    private CompletableFuture<Integer> enqueue(Supplier<CompletableFuture<Integer>> task) {
        return queue.run(clock, 0, IllegalStateException::new, task);
    }
}
