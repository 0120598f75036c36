package io.github.distlock.internal.lock;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.context.SmartLifecycle;
import org.springframework.scheduling.concurrent.ExecutorConfigurationSupport;

/**
 * Gives holders time to finish at shutdown. It stops after the web server, so the requests that it is draining can still
 * lock, and before the executors and connection factories, so holders can still use them.
 */
public final class LockLifecycle implements SmartLifecycle, DisposableBean {

    private final LockEngine engine;
    private volatile boolean running;

    public LockLifecycle(LockEngine engine) {
        this.engine = engine;
    }

    @Override
    public void start() {
        running = true;
    }

    @Override
    public void stop() {
        long deadline =
                engine.scheduler.now() + engine.settings.shutdownTimeout().toNanos();
        Set<LockId> held = new HashSet<>();
        while (engine.isInUse(held)
                && engine.scheduler.now() < deadline
                && !Thread.currentThread().isInterrupted()) {
            LockSupport.parkNanos(MILLISECONDS.toNanos(10));
        }
        running = false;
    }

    @Override
    public boolean isRunning() {
        return running;
    }

    @Override
    public int getPhase() {
        return ExecutorConfigurationSupport.DEFAULT_PHASE + 1;
    }

    @Override
    public void destroy() {
        engine.abandonAll();
    }
}
