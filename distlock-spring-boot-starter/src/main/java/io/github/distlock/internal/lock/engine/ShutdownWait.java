package io.github.distlock.internal.lock.engine;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.lock.store.LockId;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import org.springframework.context.SmartLifecycle;

/** Gives holders time to finish, in one phase of the shutdown. */
class ShutdownWait implements SmartLifecycle {

    private final LockEngine engine;

    /** The holders that have had all their time, in this phase or in another. */
    private final Set<Object> overdue;

    private final int phase;
    private volatile boolean running;

    ShutdownWait(LockEngine engine, Set<Object> overdue, int phase) {
        this.engine = engine;
        this.overdue = overdue;
        this.phase = phase;
    }

    /** A second wait, which gives no holder its time twice. */
    SmartLifecycle alsoIn(int otherPhase) {
        return new ShutdownWait(engine, overdue, otherPhase);
    }

    @Override
    public void start() {
        overdue.clear();
        running = true;
    }

    @Override
    public void stop() {
        LockUsage usage = engine.usage();
        Scheduler clock = engine.scheduler();
        long deadline = clock.now() + engine.properties().shutdownTimeout().toNanos();
        Set<LockId> held = new HashSet<>();
        Set<Object> fromTheStart = usage.users(held);
        while (!overdue.containsAll(usage.users(held))
                && clock.now() < deadline
                && !Thread.currentThread().isInterrupted()) {
            LockSupport.parkNanos(MILLISECONDS.toNanos(10));
        }
        overdue.addAll(fromTheStart);
        running = false;
    }

    @Override
    public boolean isRunning() {
        return running;
    }

    @Override
    public int getPhase() {
        return phase;
    }
}
