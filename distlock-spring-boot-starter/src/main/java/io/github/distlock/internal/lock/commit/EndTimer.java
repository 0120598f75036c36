package io.github.distlock.internal.lock.commit;

import io.github.distlock.internal.Timer;
import io.github.distlock.internal.lock.engine.LockEngine;
import io.github.distlock.internal.transaction.Transaction;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;
import org.springframework.core.log.LogAccessor;

/**
 * Frees the locks and the fence rows of a reactive transaction whose end does not come. Spring never reports the end of one that is
 * cancelled while it is suspended, even if it resumes it afterwards, nor of one whose commit is cancelled by hand.
 */
public final class EndTimer {
    public static final Timer TRANSACTION_END = new Timer("a reactive transaction has not reported its end");

    private static final LogAccessor log = new LogAccessor(EndTimer.class);

    private final CommitCheck check;
    private final KeptLocks keptLocks;
    private final LockEngine engine;
    private @Nullable Future<?> timer;
    private long starts;

    private EndTimer(Transaction transaction, LockEngine engine) {
        this.check = CommitCheck.of(transaction);
        this.keptLocks = transaction.shared().get(KeptLocks.class, KeptLocks::new);
        this.engine = engine;
    }

    /** Gives the transaction one more lease, or stops if it has no lock. */
    public static void restart(Transaction transaction, LockEngine engine) {
        transaction
                .attributes()
                .get(EndTimer.class, () -> new EndTimer(transaction, engine))
                .restart();
    }

    private synchronized void restart() {
        long start = ++starts;
        if (timer != null) {
            timer.cancel(false);
        }
        if (check.hasLocks()) {
            long lease = engine.properties().watchdogTimeout().toNanos();
            timer = engine.scheduler().after(TRANSACTION_END, lease, () -> expire(start));
        }
    }

    private synchronized void expire(long start) {
        if (start != starts) {
            return;
        }
        CompletableFuture<Void> calls = keptLocks.allEnded();
        if (check.isUnderCalls()) {
            restart();
        } else if (calls.isDone()) {
            log.warn("A reactive transaction has not ended within distlock.lock.watchdog-timeout of its suspension,"
                    + " resumption or commit check. It is taken for cancelled, and its locks are released");
            check.giveUp();
        } else {
            calls.thenRun(this::restart);
        }
    }
}
