package io.github.distlock.internal.admission;

import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Instances with endless callers share a server that runs one script at a time, on a clock of the test's own. */
class WindowTest {
    private record Sent(Window window, int place, long at, long answered) {}

    @ParameterizedTest
    @CsvSource({
        // instances, a script's µs, the round trip's ms, the least answers a second, the longest backlog in ms
        "1, 2000, 1, 480, 150",
        "3, 2000, 1, 480, 450",
        "1, 20000, 1, 48, 400",
        "1, 10, 2, 95000, 100",
        "1, 10, 200, 4500, 100"
    })
    void keepsTheServerBusyAndItsBacklogShort(
            int instances, long micros, long roundTrip, int leastRate, long longestBacklog) {
        List<Window> windows = Stream.generate(Window::new).limit(instances).toList();
        PriorityQueue<Sent> underWay = new PriorityQueue<>(Comparator.comparingLong(Sent::answered));
        long freeAt = 0;
        long answers = 0;
        long backlog = 0;
        for (long now = 0; now < MILLISECONDS.toNanos(15_000); ) {
            for (Window window : windows) {
                while (window.hasRoom()) {
                    freeAt = Math.max(freeAt, now) + MICROSECONDS.toNanos(micros);
                    underWay.add(new Sent(window, window.enter(), now, freeAt + MILLISECONDS.toNanos(roundTrip)));
                }
            }
            Sent sent = underWay.remove();
            now = sent.answered();
            sent.window().leave(sent.place(), sent.at(), now, true);
            if (now > MILLISECONDS.toNanos(5000)) {
                answers++;
                backlog = Math.max(backlog, freeAt - now);
            }
        }
        assertThat(answers / 10).isGreaterThanOrEqualTo(leastRate);
        assertThat(backlog).isLessThan(MILLISECONDS.toNanos(longestBacklog));
    }

    @Test
    void callsThatAreStuckElsewhereDoNotCloseIt() {
        Window window = new Window();
        int stuck = window.enter();
        window.leave(window.enter(), 1, 2, true);
        window.leave(stuck, 0, MILLISECONDS.toNanos(3000), true);
        assertThat(Stream.generate(window::enter)
                        .takeWhile(place -> window.hasRoom())
                        .count())
                .isGreaterThan(100);
    }
}
