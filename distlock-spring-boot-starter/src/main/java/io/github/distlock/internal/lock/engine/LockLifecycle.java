package io.github.distlock.internal.lock.engine;

import java.util.concurrent.ConcurrentHashMap;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.context.SmartLifecycle;
import org.springframework.scheduling.concurrent.ExecutorConfigurationSupport;

/**
 * Gives holders time to finish at shutdown: {@linkplain #early() early}, and again just before any bean is destroyed, for
 * those that have begun since.
 */
public final class LockLifecycle extends ShutdownWait implements DisposableBean {
    private final LockEngine engine;

    public LockLifecycle(LockEngine engine) {
        super(engine, ConcurrentHashMap.newKeySet(), -1);
        this.engine = engine;
    }

    /**
     * Stops after the web server, so the requests that it is draining can still lock, and before the executors and
     * connection factories, so holders can still use them.
     */
    public SmartLifecycle early() {
        return alsoIn(ExecutorConfigurationSupport.DEFAULT_PHASE + 1);
    }

    @Override
    public void destroy() {
        engine.shutDown();
    }
}
