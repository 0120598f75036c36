package io.github.distlock.internal.lock;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.context.SmartLifecycle;
import org.springframework.scheduling.concurrent.ExecutorConfigurationSupport;

/**
 * Gives holders time to finish at shutdown: {@linkplain #early() early}, and again just before any bean is destroyed, for
 * those that have begun since.
 */
public final class LockLifecycle implements SmartLifecycle, DisposableBean {

    private final LockEngine engine;

    /** The holders that have had all their time. */
    private final Set<Object> overdue = ConcurrentHashMap.newKeySet();

    private volatile boolean running;

    public LockLifecycle(LockEngine engine) {
        this.engine = engine;
    }

    /**
     * Stops after the web server, so the requests that it is draining can still lock, and before the executors and
     * connection factories, so holders can still use them.
     */
    public SmartLifecycle early() {
        return new SmartLifecycle() {
            private volatile boolean started;

            @Override
            public void start() {
                started = true;
            }

            @Override
            public void stop() {
                awaitHolders();
                started = false;
            }

            @Override
            public boolean isRunning() {
                return started;
            }

            @Override
            public int getPhase() {
                return ExecutorConfigurationSupport.DEFAULT_PHASE + 1;
            }
        };
    }

    @Override
    public void start() {
        overdue.clear();
        running = true;
    }

    @Override
    public void stop() {
        awaitHolders();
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

    private void awaitHolders() {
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
    }
}
