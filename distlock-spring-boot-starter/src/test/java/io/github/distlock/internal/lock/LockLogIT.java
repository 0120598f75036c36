package io.github.distlock.internal.lock;

import static io.github.distlock.testing.Conditions.eventually;
import static io.github.distlock.testing.Conditions.finish;
import static io.github.distlock.testing.Conditions.holdsFor;
import static io.github.distlock.testing.Conditions.inThread;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import io.github.distlock.internal.Timer;
import io.github.distlock.lock.LockHandle;
import io.github.distlock.lock.LockLostException;
import io.github.distlock.lock.LockOptions;
import io.github.distlock.testing.App;
import io.github.distlock.testing.OnRedis;
import io.github.distlock.testing.Timers;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.slf4j.LoggerFactory;
import org.springframework.boot.test.system.CapturedOutput;

/** What an operator reads. */
class LockLogIT extends OnRedis {
    private static final Logger LOG = (Logger) LoggerFactory.getLogger("io.github.distlock.internal.lock");
    private static final LockOptions BROKEN =
            LockOptions.key("a\r\nFORGED\u2028FORGED").waitTime(Duration.ZERO);

    @AfterEach
    void quiet() {
        LOG.setLevel(null);
    }

    @Test
    void debugTellsEachStepOnOneLine(CapturedOutput log) {
        App app = app("distlock.instance-name=one\nFORGED");
        App other = app();
        LOG.setLevel(Level.DEBUG);
        app.locks()
                .run(
                        BROKEN,
                        lock -> LOG.warn(catchThrowable(() -> other.locks().acquire(BROKEN))
                                .getMessage()));
        assertThatThrownBy(() -> app.locks()
                        .run(
                                BROKEN,
                                lock -> other.admin()
                                        .forceRelease(
                                                BROKEN,
                                                other.admin()
                                                        .holders(BROKEN)
                                                        .get(0)
                                                        .owner())))
                .isInstanceOf(LockLostException.class)
                .hasMessageContaining("'a??FORGED?FORGED'");
        String lock = "the lock on 'a??FORGED?FORGED' in redis";
        eventually(() -> assertThat(log.getAll())
                .containsSubsequence(
                        "template waits up to 0ms for " + lock,
                        "template was granted " + lock + ", as the owner 'one?FORGED@",
                        "template did not get " + lock + ": it is held by the instance 'one?FORGED'",
                        "template released " + lock,
                        "Took " + lock + " from the owner 'one?FORGED@",
                        "template ended, but had lost " + lock));
        assertThat(log.getAll()).doesNotContainPattern("\\RFORGED");
    }

    @Test
    void aLongHoldIsLoggedOnceWithTheStackOfItsHolder(CapturedOutput log) throws Exception {
        App app = app("distlock.lock.warn-after=300ms");
        CompletableFuture<Boolean> unstuck = new CompletableFuture<>();
        Future<Boolean> call =
                inThread(() -> app.locks().execute(LockOptions.keys(List.of("a\n", "b")), lock -> stuckHere(unstuck)));
        eventually(() -> assertThat(log.getAll())
                .containsSubsequence(
                        "template has held the lock on [a?, b] in redis for over 300ms",
                        "is now here",
                        "LockLogIT.stuckHere"));
        holdsFor(ofMillis(300), () -> assertThat(log).containsOnlyOnce("has held"));
        unstuck.complete(true);
        assertThat(finish(call)).isTrue();
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "0", "0s", "off", "false", " OFF "})
    void theWarningCanBeTurnedOffAsPeopleWriteIt(String value, CapturedOutput log) {
        Timers timers = new Timers(Timer.REQUEST_TIMEOUT);
        App app = app(timers, "distlock.lock.warn-after=" + value);
        timers.stopClockAt(Duration.ZERO);
        LockHandle held = app.locks().acquire(LockOptions.key("held").leaseTime(ofHours(9)));
        app.locks().acquire(LockOptions.key("brief").leaseTime(ofHours(1)));
        timers.stopClockAt(ofHours(2));
        eventually(() -> assertThat(log).contains("Lost the lock on 'brief'"));
        assertThat(held.isHeld()).isTrue();
        assertThat(log).doesNotContain("has held");
    }

    private static boolean stuckHere(CompletableFuture<Boolean> unstuck) {
        return unstuck.join();
    }
}
