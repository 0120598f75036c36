package io.github.distlock.internal.idempotency;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.distlock.DistlockException;
import io.github.distlock.internal.Futures;
import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.Timer;
import io.github.distlock.internal.lock.engine.DefaultLockHandle;
import io.github.distlock.internal.lock.transaction.Participation;
import io.github.distlock.internal.lock.transaction.Transaction;
import java.util.concurrent.CompletableFuture;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * One run of the body, from its claim to the release of its lock.
 *
 * <p>Invariant: once the body has committed, the lock is released only after the result is stored, or after the
 * result would have expired anyway.
 */
final class Attempt {
    private static final Log log = LogFactory.getLog(Attempt.class);
    private static final long RETRY = MILLISECONDS.toNanos(500);

    private final Records records;
    private final Scheduler scheduler;
    private final Request request;
    private final DefaultLockHandle lock;

    /** Null if the body has given nothing to keep, or its work has been undone. */
    private volatile @Nullable Outcome outcome;

    private volatile boolean running;

    Attempt(Records records, Scheduler scheduler, Request request, DefaultLockHandle lock) {
        this.records = records;
        this.scheduler = scheduler;
        this.request = request;
        this.lock = lock;
    }

    /** Claims the record, or gives the entry of the attempt that has it. */
    Records.Entry claim() {
        try {
            Records.Entry earlier = Futures.awaitRetryable(records.claim(request, lock.fencingToken()));
            if (earlier.state() != Records.State.NONE) {
                lock.close();
            }
            return earlier;
        } catch (RuntimeException e) {
            lock.close();
            throw e;
        }
    }

    @Nullable
    Object run(Run run, PendingAttempts pending) {
        running = true;
        try {
            return run.call(lock);
        } finally {
            outcome = run.outcome();
            running = false;
            settle(run.participation(), pending);
        }
    }

    @Nullable
    Outcome outcome() {
        return outcome;
    }

    boolean isRunning() {
        return running;
    }

    /** A handle for a later attempt in the transaction that keeps this one's lock. */
    DefaultLockHandle shareLock() {
        DefaultLockHandle shared = lock.reenter();
        if (!lock.isHeld()) {
            shared.close();
            throw lock.lostException();
        }
        return shared;
    }

    private void settle(Participation participation, PendingAttempts pending) {
        Participation.Fate fate = participation.fate(lock.tally().ends());
        Transaction callers = participation.callers();
        if (fate == Participation.Fate.UP_TO_CALLER && callers != null) {
            Runnable remove = pending.add(callers, request, this);
            if (callers.join(lock, committed -> {
                remove.run();
                end(committed);
                return completedFuture(null);
            })) {
                callers.savepoints().onUndo(() -> outcome = null);
                return;
            }
            // The body has ended the transaction, or the call came from one of its callbacks.
            remove.run();
            end(!callers.hasRolledBack());
        } else {
            end(fate != Participation.Fate.UNDONE);
        }
    }

    private void end(boolean committed) {
        Outcome kept = committed ? outcome : null;
        outcome = kept;
        if (kept == null) {
            // A claim that stays behind holds nobody up: only the lock does.
            records.dropClaim(request, lock.fencingToken());
            lock.close();
            return;
        }
        try {
            Futures.await(store(kept));
            // From here on the record answers every repeat, so nobody has to wait for the release.
            lock.closeAsync();
        } catch (DistlockException e) {
            log.warn("The result of " + request + " is not stored yet, so its key stays taken: " + e.getMessage());
            storeLater(kept, scheduler.now() + request.options().getTtl().toNanos());
        }
    }

    private void storeLater(Outcome kept, long expiry) {
        scheduler.after(
                Timer.RETRY,
                RETRY,
                () -> store(kept).whenComplete((earlier, failure) -> {
                    if (failure == null || scheduler.now() >= expiry) {
                        lock.closeAsync();
                    } else if (!records.isClosed()) {
                        storeLater(kept, expiry);
                    }
                }));
    }

    private CompletableFuture<?> store(Outcome kept) {
        return records.complete(kept.request(), lock.fencingToken(), kept.stored());
    }
}
