package io.github.distlock.internal.lock;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import org.springframework.context.SmartLifecycle;

/** Gives holders time to finish, in one phase of the shutdown. */
class ShutdownWait implements SmartLifecycle {

    final LockEngine engine;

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
        long deadline =
                engine.scheduler.now() + engine.settings.shutdownTimeout().toNanos();
        Set<LockId> held = new HashSet<>();
        Set<Object> fromTheStart = engine.users(held);
        while (!overdue.containsAll(engine.users(held))
                && engine.scheduler.now() < deadline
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
