package io.github.distlock.internal.lock;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.concurrent.locks.LockSupport;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.context.SmartLifecycle;

/**
 * Gives holders time to finish at shutdown. It stops after the web server and the executors, so the requests that they
 * are draining can still lock, and before any bean is destroyed, so holders still have their data sources.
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
        while (engine.holderCount() > 0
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
        return -1;
    }

    @Override
    public void destroy() {
        engine.abandonAll();
    }
}
