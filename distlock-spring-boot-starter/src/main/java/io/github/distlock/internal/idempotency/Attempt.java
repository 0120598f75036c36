package io.github.distlock.internal.idempotency;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.distlock.DistlockException;
import io.github.distlock.internal.Futures;
import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.Timer;
import io.github.distlock.internal.mutex.Mutex;
import io.github.distlock.internal.transaction.Fate;
import io.github.distlock.internal.transaction.Transaction;
import io.github.distlock.internal.transaction.TransactionHook;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.springframework.core.log.LogAccessor;

/**
 * One run of the body, from its claim to the release of its lock.
 *
 * <p>Invariant: once the body has committed, the lock is released only after the result is stored, or after the
 * result would have expired anyway. It also waits until the announcement of a commit that failed is taken back, and for the
 * table's retries.
 */
final class Attempt implements TransactionHook {
    private static final LogAccessor log = new LogAccessor(Attempt.class);
    private static final long RETRY = MILLISECONDS.toNanos(500);

    private final RedisRecords records;
    private final Saver saver;
    private final Scheduler scheduler;
    private final Request request;
    private final Mutex lock;

    private final Run run;
    private volatile boolean inDoubt;

    private volatile boolean running;
    private volatile Runnable endPending = () -> {};

    Attempt(RedisRecords records, Saver saver, Scheduler scheduler, Request request, Run run, Mutex lock) {
        this.records = records;
        this.saver = saver;
        this.scheduler = scheduler;
        this.request = request;
        this.run = run;
        this.lock = lock;
    }

    /** Gives the entry of the attempt that has the record, or else NONE, and is then to be {@linkplain #run run}. */
    RedisRecords.Entry claim() {
        try {
            RedisRecords.Entry earlier = records.claim(request, lock.fencingToken(), !run.hasTable());
            if (earlier.state() == RedisRecords.State.COMMITTING) {
                request.checkSameAs(earlier);
                inDoubt = true;
                return RedisRecords.Entry.NONE;
            }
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
    Object run(PendingAttempts pending) {
        running = true;
        try {
            return lock.guard(() -> run.call(new Run.Claim(
                    lock.fencingToken(), inDoubt, () -> records.announceCommit(request, lock.fencingToken()))));
        } finally {
            running = false;
            settle(pending);
        }
    }

    /** Null if the body has given nothing to keep, or its work has been undone. */
    @Nullable
    Outcome outcome() {
        return running ? null : run.outcome();
    }

    boolean isRunning() {
        return running;
    }

    /** For a later attempt in the transaction that keeps this one's lock. */
    Mutex shareLock() {
        return lock.share();
    }

    @Override
    public CompletableFuture<?> afterCompletion(Transaction callers, boolean committed) {
        endPending.run();
        run.ended(Fate.of(callers, committed));
        end();
        return completedFuture(true);
    }

    /** Ends now, unless it is the caller's transaction that decides whether the work lasts. */
    private void settle(PendingAttempts pending) {
        Transaction deciding = run.transaction();
        if (deciding != null && deciding.isActive()) {
            endPending = pending.add(deciding, request, this);
            lock.checkAtCommit(deciding);
            if (deciding.register(this)) {
                return;
            }
            endPending.run();
        }
        if (deciding != null) {
            // The run has heard of its end, unless another thread is committing it.
            run.ended(Fate.UNKNOWN);
        }
        end();
    }

    private void end() {
        Outcome kept = run.outcome();
        CompletableFuture<?> saved = saver.save(request, run, kept);
        CompletableFuture<?> stored = Futures.attempt(() -> store(kept));
        Runnable release = () -> saved.whenComplete((done, failure) -> lock.closeAsync());
        try {
            // A mere claim that stays behind holds nobody up: only the lock does.
            if (kept != null || run.hasAnnouncedCommit()) {
                Futures.await(stored);
            }
        } catch (DistlockException e) {
            log.warn("The " + (kept == null ? "failure" : "result") + " of " + request
                    + " is not stored yet, so its key stays taken: " + e.getMessage());
            storeLater(kept, scheduler.now() + request.options().getTtl().toNanos(), release);
            return;
        }
        if (kept == null && saved.isDone()) {
            lock.close();
        } else {
            // A record answers every repeat, so nobody has to wait for the release.
            release.run();
        }
    }

    private void storeLater(@Nullable Outcome kept, long expiry, Runnable release) {
        scheduler.after(
                Timer.RETRY,
                RETRY,
                () -> store(kept).whenComplete((earlier, failure) -> {
                    if (failure == null || scheduler.now() >= expiry) {
                        release.run();
                    } else if (!records.redis().isClosed()) {
                        storeLater(kept, expiry, release);
                    }
                }));
    }

    /** @param kept null to free the key */
    private CompletableFuture<?> store(@Nullable Outcome kept) {
        return kept == null
                ? records.dropClaim(request, lock.fencingToken())
                : records.complete(kept.request(), lock.fencingToken(), kept.stored());
    }
}
