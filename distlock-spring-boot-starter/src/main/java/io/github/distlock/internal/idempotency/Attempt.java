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
 * result would have expired anyway. The same holds for taking back the announcement of a commit.
 */
final class Attempt implements TransactionHook {
    private static final LogAccessor log = new LogAccessor(Attempt.class);
    private static final long RETRY = MILLISECONDS.toNanos(500);

    /** Each pause doubles, so these outlast a database's failover. */
    private static final int SAVE_RETRIES = 10;

    private final RedisRecords records;
    private final Scheduler scheduler;
    private final Request request;
    private final Mutex lock;

    private final Run run;
    private volatile boolean inDoubt;
    private volatile boolean announced;
    private volatile boolean running;
    private volatile Runnable endPending = () -> {};

    Attempt(RedisRecords records, Scheduler scheduler, Request request, Run run, Mutex lock) {
        this.records = records;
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
            return lock.guard(() -> run.call(new Run.Claim(lock.fencingToken(), inDoubt, this::announceCommit)));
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

    private CompletableFuture<?> announceCommit() {
        announced = true;
        return records.announceCommit(request, lock.fencingToken());
    }

    private void end() {
        Outcome kept = run.outcome();
        save(kept, 0);
        if (kept == null && !announced) {
            // A claim that stays behind holds nobody up: only the lock does.
            store(null);
            lock.close();
            return;
        }
        try {
            Futures.await(store(kept));
        } catch (DistlockException e) {
            log.warn("The " + (kept == null ? "failure" : "result") + " of " + request
                    + " is not stored yet, so its key stays taken: " + e.getMessage());
            storeLater(kept, scheduler.now() + request.options().getTtl().toNanos());
            return;
        }
        if (kept == null) {
            lock.close();
        } else {
            // From here on the record answers every repeat, so nobody has to wait for the release.
            lock.closeAsync();
        }
    }

    /** The work has been done, so a failure here is not the caller's. */
    private void save(@Nullable Outcome kept, int retries) {
        try {
            run.save(kept);
        } catch (RuntimeException e) {
            boolean again = retries < SAVE_RETRIES
                    && run.savesFromAnyThread()
                    && !records.redis().isClosed();
            if (retries == 0 || !again) {
                log.warn(
                        e,
                        "The table could not be told how " + request + " has ended, so only Redis knows"
                                + (again ? " until a retry succeeds: " : ": ") + e.getMessage());
            }
            if (again) {
                scheduler.after(Timer.RETRY, RETRY << retries, () -> scheduler.offload(() -> save(kept, retries + 1)));
            }
        }
    }

    private void storeLater(@Nullable Outcome kept, long expiry) {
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

    /** @param kept null to free the key */
    private CompletableFuture<?> store(@Nullable Outcome kept) {
        return kept == null
                ? records.dropClaim(request, lock.fencingToken())
                : records.complete(kept.request(), lock.fencingToken(), kept.stored());
    }
}
