package io.github.distlock.internal.lock.engine;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.github.distlock.internal.LogText;
import io.github.distlock.internal.lock.store.LockRequest;
import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;
import org.springframework.core.log.LogAccessor;

/** What the engine tells an operator of each call. */
final class LockLog {
    private static final LogAccessor log = new LogAccessor(LockLog.class);

    private LockLog() {}

    static void waits(LockRequest request) {
        log.debug(() -> request.method() + " waits up to " + NANOSECONDS.toMillis(request.waitTime()) + "ms for "
                + lockOf(request));
    }

    static void granted(LockRequest request, List<Holder> granted) {
        log.debug(() -> granted.isEmpty()
                ? request.method() + " re-entered " + lockOf(request)
                : request.method() + " was granted " + lockOf(request) + ", as the owner "
                        + LogText.quoted(granted.get(0).lease().owner().id()));
    }

    static void refused(LockRequest request, Supplier<String> reason) {
        log.debug(() -> request.method() + " did not get " + lockOf(request) + ": " + LogText.oneLine(reason.get()));
    }

    static void released(LockRequest request, boolean heldToTheEnd) {
        log.debug(() -> request.method() + (heldToTheEnd ? " released " : " ended, but had lost ") + lockOf(request));
    }

    /** It stops the holder's thread for a moment. */
    static void heldTooLong(Holder holder, Duration limit) {
        Thread thread = holder.thread();
        Throwable stack = null;
        if (thread != null) {
            stack = new Throwable("The thread that took the lock, " + LogText.quoted(thread.getName())
                    + (thread.isAlive() ? ", is now here" : ", has ended"));
            stack.setStackTrace(thread.getStackTrace());
        }
        String message = holder.request().method() + " has held " + lockOf(holder.request()) + " for over "
                + limit.toMillis() + "ms, as the owner "
                + LogText.quoted(holder.lease().owner().id());
        log.getLog().warn(message, stack);
    }

    private static String lockOf(LockRequest request) {
        return "the lock on " + request.describe() + " in " + request.store();
    }
}
