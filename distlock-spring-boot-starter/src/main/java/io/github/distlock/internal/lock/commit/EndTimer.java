package io.github.distlock.internal.lock.commit;

import io.github.distlock.internal.Attributes;
import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.Timer;
import io.github.distlock.internal.transaction.Transaction;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * Frees the locks of a reactive transaction whose end does not come. Spring never reports the end of one that is
 * cancelled while it is suspended, even if it resumes it afterwards, nor of one whose commit is cancelled by hand.
 */
public final class EndTimer {
    public static final Timer TRANSACTION_END = new Timer("a reactive transaction has not reported its end");

    private static final Log log = LogFactory.getLog(EndTimer.class);

    private final CommitCheck check;
    private final KeptLocks keptLocks;
    private final Scheduler scheduler;
    private final Duration timeout;
    private @Nullable Future<?> timer;
    private long starts;

    public EndTimer(Transaction transaction, Attributes shared, Scheduler scheduler, Duration timeout) {
        this.check = CommitCheck.of(transaction);
        this.keptLocks = shared.get(KeptLocks.class, KeptLocks::new);
        this.scheduler = scheduler;
        this.timeout = timeout;
    }

    /** Gives the transaction one more lease, or stops if it keeps no lock. */
    public synchronized void restart() {
        long start = ++starts;
        if (timer != null) {
            timer.cancel(false);
        }
        if (check.keepsLocks()) {
            timer = scheduler.after(TRANSACTION_END, timeout.toNanos(), () -> expire(start));
        }
    }

    private synchronized void expire(long start) {
        if (start != starts) {
            return;
        }
        CompletableFuture<Void> calls = keptLocks.allEnded();
        if (calls.isDone()) {
            log.warn("A reactive transaction has not ended within distlock.lock.watchdog-timeout of its suspension,"
                    + " resumption or commit check. It is taken for cancelled, and its locks are released");
            check.giveUp();
        } else {
            calls.thenRun(this::restart);
        }
    }
}
