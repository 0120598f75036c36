package io.github.distlock.testing;

import static io.github.distlock.testing.Conditions.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.SystemScheduler;
import io.github.distlock.internal.Timer;
import io.github.distlock.internal.lock.redis.PollingOwner;
import java.time.Duration;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.function.LongSupplier;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;

/**
 * The real clock, but some kinds of timer never fire by themselves. A test that passes with it shows that
 * nothing waited for them, with no need to measure time.
 */
public final class Timers implements Scheduler, App.Setup {
    private final Scheduler real = new SystemScheduler();
    private final Map<FutureTask<?>, Timer> held = Collections.synchronizedMap(new LinkedHashMap<>());
    private final List<Timer> kinds;
    private volatile LongSupplier clock = real::now;

    /** Holds back the timers of these kinds. */
    public Timers(Timer... kinds) {
        this.kinds = List.of(kinds);
    }

    /** Only an announcement wakes a waiter. */
    public static Timers withNoPolls() {
        return new Timers(PollingOwner.NEXT_POLL);
    }

    /** From now on the clock shows this time. */
    public void stopClockAt(Duration time) {
        clock = time::toNanos;
    }

    /** A clock that runs a hundred times slower, so that no pause of the test's counts as a server's silence. */
    public static Timers slowed(Timer... kinds) {
        Timers timers = new Timers(kinds);
        timers.clock = () -> timers.real.now() / 100;
        return timers;
    }

    public boolean isHolding() {
        return heldOf(kinds).stream().anyMatch(timer -> !timer.isDone());
    }

    public void awaitHeld() {
        eventually(
                () -> assertThat(isHolding()).as("a timer of %s is set", kinds).isTrue());
    }

    public void fireHeld() {
        heldOf(kinds).forEach(FutureTask::run);
    }

    public void fire(Timer kind) {
        heldOf(List.of(kind)).forEach(FutureTask::run);
    }

    @Override
    public void apply(AnnotationConfigApplicationContext context) {
        context.registerBean(Scheduler.class, () -> this, definition -> definition.setPrimary(true));
    }

    @Override
    public long now() {
        return clock.getAsLong();
    }

    @Override
    public Future<?> at(Timer kind, long instant, Runnable task) {
        if (!kinds.contains(kind)) {
            return real.after(kind, instant - now(), task);
        }
        FutureTask<?> timer = new FutureTask<>(task, null);
        held.put(timer, kind);
        return timer;
    }

    @Override
    public void offload(Runnable task) {
        real.offload(task);
    }

    private List<FutureTask<?>> heldOf(List<Timer> wanted) {
        synchronized (held) {
            held.keySet().removeIf(FutureTask::isDone);
            return held.keySet().stream()
                    .filter(timer -> wanted.contains(held.get(timer)))
                    .toList();
        }
    }
}
