package io.github.distlock.testing;

import static io.github.distlock.testing.Conditions.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.SystemScheduler;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.function.LongSupplier;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;

/**
 * The real clock, but the timers that some classes set never fire by themselves. A test that passes with it shows that
 * nothing waited for them, with no need to measure time.
 */
public final class Timers implements Scheduler, App.Setup {
    private final Scheduler real = new SystemScheduler();
    private final List<FutureTask<?>> held = new CopyOnWriteArrayList<>();
    private final List<String> owners;
    private volatile LongSupplier clock = real::now;

    /** Holds back the timers of the classes with these simple names. */
    public Timers(String... owners) {
        this.owners = List.of(owners);
    }

    /** Only an announcement wakes a waiter. */
    public static Timers withNoPolls() {
        return new Timers("PollingClaim");
    }

    /** From now on the clock shows this time. */
    public void stopClockAt(Duration time) {
        clock = time::toNanos;
    }

    public boolean isHolding() {
        return held.stream().anyMatch(timer -> !timer.isDone());
    }

    public void awaitHeld() {
        eventually(() -> assertThat(isHolding()).as("%s set a timer", owners).isTrue());
    }

    public void fireHeld() {
        held.forEach(FutureTask::run);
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
    public Future<?> at(long instant, Runnable task) {
        if (!owners.contains(task.getClass().getNestHost().getSimpleName())) {
            return real.after(instant - now(), task);
        }
        FutureTask<?> timer = new FutureTask<>(task, null);
        held.add(timer);
        return timer;
    }

    @Override
    public void offload(Runnable task) {
        real.offload(task);
    }
}
