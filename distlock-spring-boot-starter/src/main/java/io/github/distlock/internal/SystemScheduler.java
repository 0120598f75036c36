package io.github.distlock.internal;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import org.springframework.core.log.LogAccessor;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;

/** The real clock. Its threads are daemons that end when idle, so it needs no closing and never rejects a task. */
public final class SystemScheduler implements Scheduler {
    private static final LogAccessor log = new LogAccessor(SystemScheduler.class);

    private final long origin = System.nanoTime();
    private final ScheduledThreadPoolExecutor timer = new ScheduledThreadPoolExecutor(1, daemons("distlock-timer-"));
    private final Executor workers = new ThreadPoolExecutor(
            0, Integer.MAX_VALUE, 5, SECONDS, new SynchronousQueue<>(), daemons("distlock-worker-"));

    public SystemScheduler() {
        timer.setRemoveOnCancelPolicy(true);
        timer.setKeepAliveTime(5, SECONDS);
        timer.allowCoreThreadTimeOut(true);
    }

    @Override
    public long now() {
        return System.nanoTime() - origin;
    }

    @Override
    public Future<?> at(Timer kind, long instant, Runnable task) {
        return timer.schedule(() -> runLogged(task), instant - now(), NANOSECONDS);
    }

    @Override
    public void offload(Runnable task) {
        workers.execute(() -> runLogged(task));
    }

    private static void runLogged(Runnable task) {
        try {
            task.run();
        } catch (RuntimeException e) {
            log.error(e, "A background task failed");
        }
    }

    private static ThreadFactory daemons(String prefix) {
        CustomizableThreadFactory factory = new CustomizableThreadFactory(prefix);
        factory.setDaemon(true);
        return factory;
    }
}
