package io.github.distlock.internal.idempotency;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.distlock.DistlockException;
import io.github.distlock.internal.Futures;
import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.Timer;
import io.github.distlock.internal.mutex.Mutex;
import io.github.distlock.internal.transaction.Participation;
import io.github.distlock.internal.transaction.Transaction;
import io.github.distlock.internal.transaction.TransactionHook;
import io.github.distlock.internal.transaction.TransactionTally;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.springframework.core.log.LogAccessor;

/**
 * One run of the body, from its claim to the release of its lock. It alone decides whether the result is kept.
 *
 * <p>Invariant: once the body has committed, the lock is released only after the result is stored, or after the
 * result would have expired anyway.
 */
final class Attempt implements TransactionHook {
    private static final LogAccessor log = new LogAccessor(Attempt.class);
    private static final long RETRY = MILLISECONDS.toNanos(500);

    private final RedisRecords records;
    private final Scheduler scheduler;
    private final Request request;
    private final Mutex lock;

    /** Null if the body has given nothing to keep, or its work has been undone. */
    private volatile @Nullable Outcome outcome;

    private volatile boolean running;
    private volatile Runnable endPending = () -> {};

    /** What has become of the work when the body ends. */
    private enum Fate {
        LASTS,
        UNDONE,
        UP_TO_CALLER
    }

    Attempt(RedisRecords records, Scheduler scheduler, Request request, Mutex lock) {
        this.records = records;
        this.scheduler = scheduler;
        this.request = request;
        this.lock = lock;
    }

    /** Claims the record, or gives the entry of the attempt that has it. */
    RedisRecords.Entry claim() {
        try {
            RedisRecords.Entry earlier = Futures.awaitRetryable(records.claim(request, lock.fencingToken()));
            if (earlier.state() != RedisRecords.State.NONE) {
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
        TransactionTally begun = new TransactionTally();
        running = true;
        try {
            return lock.guard(() -> begun.during(() -> run.call(lock.fencingToken())));
        } finally {
            outcome = run.outcome();
            running = false;
            settle(run.participation(), begun.ends(), pending);
        }
    }

    @Nullable
    Outcome outcome() {
        return outcome;
    }

    boolean isRunning() {
        return running;
    }

    /** For a later attempt in the transaction that keeps this one's lock. */
    Mutex shareLock() {
        return lock.share();
    }

    @Override
    public void savepointUndone() {
        outcome = null;
    }

    @Override
    public CompletableFuture<?> afterCompletion(Transaction callers, boolean committed) {
        endPending.run();
        end(committed);
        return completedFuture(true);
    }

    /** Ends now, unless it is the caller's transaction that decides whether the work lasts. */
    private void settle(Participation participation, TransactionTally.Ends begun, PendingAttempts pending) {
        Transaction callers = participation.callers();
        Fate fate = fateOf(participation.kind(), begun);
        if (fate != Fate.UP_TO_CALLER || callers == null) {
            end(fate != Fate.UNDONE);
            return;
        }
        endPending = pending.add(callers, request, this);
        lock.checkAtCommit(callers);
        if (!callers.register(this)) {
            // The transaction is the body's own, or the call came from one of its callbacks.
            afterCompletion(callers, !callers.mayRollBack());
        }
    }

    /** @param begun how the transactions and savepoints that the body began have ended */
    private static Fate fateOf(Participation.Kind kind, TransactionTally.Ends begun) {
        boolean nests = kind == Participation.Kind.NESTS;
        if (kind == Participation.Kind.JOINS) {
            return Fate.UP_TO_CALLER;
        }
        if (!nests && begun.committed()) {
            return Fate.LASTS;
        }
        if (!begun.savepointReleased() && (begun.savepointRolledBack() || (!nests && begun.rolledBack()))) {
            return Fate.UNDONE;
        }
        // If REQUIRES_NEW began nothing, its advice is outside ours, and the open transaction is the method's own.
        return kind == Participation.Kind.SUSPENDS && begun.beganAny() ? Fate.LASTS : Fate.UP_TO_CALLER;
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
                    } else if (!records.redis().isClosed()) {
                        storeLater(kept, expiry);
                    }
                }));
    }

    private CompletableFuture<?> store(Outcome kept) {
        return records.complete(kept.request(), lock.fencingToken(), kept.stored());
    }
}
