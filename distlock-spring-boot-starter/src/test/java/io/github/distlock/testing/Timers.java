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
import org.springframework.context.annotation.AnnotationConfigApplicationContext;

/**
 * The real clock, but the timers that some classes set never fire by themselves. A test that passes with it shows that
 * nothing waited for them, with no need to measure time.
 */
public final class Timers implements Scheduler, App.Setup {
    private final Scheduler real = new SystemScheduler();
    private final List<FutureTask<?>> held = new CopyOnWriteArrayList<>();
    private final List<String> owners;
    private final long shortest;

    /** Holds back the timers of the classes with these simple names. */
    public Timers(String... owners) {
        this(Long.MIN_VALUE, owners);
    }

    private Timers(long shortest, String... owners) {
        this.shortest = shortest;
        this.owners = List.of(owners);
    }

    /** Only an announcement wakes a waiter. RedLock's back-off, which is shorter than a poll, still ends. */
    public static Timers withNoPolls() {
        return new Timers(Duration.ofMillis(100).toNanos(), "PollingClaim");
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
        return real.now();
    }

    @Override
    public Future<?> at(long instant, Runnable task) {
        long delay = instant - now();
        if (delay < shortest || !owners.contains(task.getClass().getNestHost().getSimpleName())) {
            return real.after(delay, task);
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
