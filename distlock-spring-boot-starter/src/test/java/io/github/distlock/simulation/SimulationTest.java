package io.github.distlock.simulation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.assertj.core.api.Assertions.fail;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import io.github.distlock.lock.LockType;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.slf4j.LoggerFactory;

/** The properties {@code simulation.seed} and {@code simulation.schedules} choose the run. */
class SimulationTest {

    private static final Logger LOG = (Logger) LoggerFactory.getLogger("io.github.distlock.internal.lock");

    /** Every loss would be logged. */
    @BeforeAll
    static void quiet() {
        LOG.setLevel(Level.ERROR);
    }

    @AfterAll
    static void loud() {
        LOG.setLevel(null);
    }

    @Test
    @Timeout(value = 12, unit = TimeUnit.HOURS)
    void theGuaranteesHoldAfterEveryStep() {
        Long only = Long.getLong("simulation.seed");
        (only == null ? LongStream.rangeClosed(1, Long.getLong("simulation.schedules", 10_000)) : LongStream.of(only))
                .parallel()
                .filter(seed -> catchThrowable(() -> new Schedule(seed).run()) != null)
                .findFirst()
                .ifPresent(seed -> {
                    run(seed);
                    fail("Seed %d failed, but passed when it was replayed", seed);
                });
    }

    @Test
    void aSeedReplaysItsScheduleExactly() {
        for (long seed = 1; seed <= 100; seed++) {
            assertThat(story(run(seed))).isEqualTo(story(run(seed)));
        }
    }

    @Test
    void theSchedulesReachEveryFaultAndOutcome() {
        Set<Object> seen = LongStream.rangeClosed(1, 300)
                .mapToObj(SimulationTest::run)
                .flatMap(List::stream)
                .map(World.Event::kind)
                .collect(Collectors.toSet());
        assertThat(seen)
                .containsAll(List.of(World.Fault.values()))
                .containsAll(List.of(LockType.values()))
                .contains("permit", "hand-off", "re-entered", "busy", "committed", "commit refused", "ended in a loss")
                .contains("leads", "deposed", "interrupted")
                .contains("StoreUnavailableException", "CancellationException", "LockLostException");
    }

    private static List<World.Event> run(long seed) {
        Schedule schedule = new Schedule(seed);
        try {
            schedule.run();
            return schedule.events();
        } catch (AssertionError | RuntimeException e) {
            throw new AssertionError(
                    "%s%nReplay it with -Dtest=SimulationTest -Dsimulation.seed=%d%n%s"
                            .formatted(e.getMessage(), seed, story(schedule.events())),
                    e);
        }
    }

    private static String story(List<World.Event> events) {
        return events.stream().map(World.Event::toString).collect(Collectors.joining("\n"));
    }
}
