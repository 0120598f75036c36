package io.github.distlock.internal;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Runs what the application has attached to our futures on a bounded number of threads. Renewals, releases and loss
 * signals never go through one, so callbacks that block hold up only other callbacks.
 */
public final class CallbackPool {
    public static final Timer STALLED_CALLBACKS = new Timer("all callbacks have been blocked for a while");

    private static final int THREADS = 64;
    /** If no callback has started for this long, two more get a thread. The others may all be waiting for them. */
    private static final long STALL = MILLISECONDS.toNanos(250);

    private static final ThreadLocal<Boolean> IN_CALLBACK = ThreadLocal.withInitial(() -> false);

    private final Scheduler scheduler;
    private final Lane outer = new Lane();
    /** For calls that a callback makes, since it may wait for them. */
    private final Lane inner = new Lane();

    public CallbackPool(Scheduler scheduler) {
        this.scheduler = scheduler;
    }

    /** The same outcome, but on a thread where the application's code may block. */
    public <T extends @Nullable Object> CompletableFuture<T> deliver(CompletableFuture<T> future) {
        return future.isDone() ? future : future.whenCompleteAsync((value, failure) -> {}, executor());
    }

    /** For the callbacks of a call that this thread makes. */
    public Executor executor() {
        return IN_CALLBACK.get() ? inner : outer;
    }

    private final class Lane implements Executor {

        private final Deque<Runnable> queue = new ArrayDeque<>();
        private int threads;
        private long started;
        private boolean watching;

        @Override
        public void execute(Runnable callback) {
            synchronized (this) {
                if (threads == THREADS) {
                    queue.add(callback);
                    watch();
                    return;
                }
                threads++;
            }
            scheduler.offload(() -> {
                for (Runnable next = callback; next != null; next = next()) {
                    run(next);
                }
            });
        }

        private synchronized @Nullable Runnable next() {
            started++;
            if (queue.isEmpty()) {
                threads--;
            }
            return queue.poll();
        }

        private synchronized void watch() {
            if (!watching && !queue.isEmpty()) {
                watching = true;
                long before = started;
                scheduler.after(STALLED_CALLBACKS, STALL, () -> relieve(before));
            }
        }

        /** What the running callbacks wait for may have been queued just after them or last, so it takes from both ends. */
        private synchronized void relieve(long startedBefore) {
            if (started == startedBefore) {
                Stream.of(queue.pollFirst(), queue.pollLast())
                        .filter(Objects::nonNull)
                        .forEach(callback -> scheduler.offload(() -> run(callback)));
            }
            watching = false;
            watch();
        }

        /** A future's completion throws nothing. An interrupt that one callback leaves must not reach the next. */
        private static void run(Runnable callback) {
            IN_CALLBACK.set(true);
            callback.run();
            IN_CALLBACK.remove();
            Thread.interrupted();
        }
    }
}
