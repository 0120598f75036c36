package io.github.distlock.internal.idempotency;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.distlock.StoreUnavailableException;
import io.github.distlock.idempotency.IdempotencyOptions;
import io.github.distlock.idempotency.RequestInProgressException;
import io.github.distlock.idempotency.RequestMismatchException;
import io.github.distlock.idempotency.ResultUnavailableException;
import io.github.distlock.internal.Digests;
import io.github.distlock.internal.Futures;
import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.Telemetry;
import io.github.distlock.internal.Timer;
import io.github.distlock.internal.idempotency.endpoint.Requeue;
import io.github.distlock.internal.mutex.Mutex;
import io.github.distlock.internal.transaction.Transaction;
import io.github.distlock.internal.transaction.Transactions;
import java.time.Duration;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Runs a request's work under the key's lock, unless the key's record has the answer. */
public final class IdempotentCalls {
    private static final long PAUSE = MILLISECONDS.toNanos(50);

    private final RedisRecords records;
    private final Mutex.Provider locks;
    private final Transactions transactions;
    private final Scheduler scheduler;
    private final Saver saver;
    private final PendingAttempts pending = new PendingAttempts();

    /** The key's record, and our attempt if that has claimed it. */
    private record Found(RedisRecords.Entry entry, @Nullable Attempt claimed) {}

    public IdempotentCalls(RedisRecords records, Mutex.Provider locks, Transactions transactions, Scheduler scheduler) {
        this.records = records;
        this.locks = locks;
        this.transactions = transactions;
        this.scheduler = scheduler;
        this.saver = new Saver(scheduler, () -> records.redis().isClosed());
    }

    @Nullable
    Object execute(Request request, RecordStore store, Run.Work work) {
        try {
            return answer(request, store, work);
        } catch (ResultUnavailableException | RequestMismatchException refusal) {
            if (Requeue.isPossible()) {
                // A message that keeps coming back must not outlive the record that refuses it.
                records.prolong(request);
            }
            throw refusal;
        }
    }

    private @Nullable Object answer(Request request, RecordStore store, Run.Work work) {
        List<Transaction> open = transactions.open();
        Deque<Attempt> earlier = pending.find(open, request);
        Outcome outcome = earlier == null ? null : earlier.getLast().outcome();
        if (outcome != null) {
            return outcome.answer(request);
        }
        Run run = store.newRun(request, work, open);
        Function<Mutex, Attempt> attempt = lock -> new Attempt(records, saver, scheduler, request, run, lock);
        Found found;
        if (earlier == null || earlier.getLast().isRunning()) {
            found = findPatiently(request, attempt);
        } else {
            earlier.add(attempt.apply(earlier.getFirst().shareLock()));
            found = claim(earlier.getLast());
        }
        return found.claimed() == null
                ? request.answerFrom(found.entry())
                : found.claimed().run(pending);
    }

    /** It takes the key's lock, so that the next call finds that free, and no result that is still being stored comes back. */
    boolean forget(IdempotencyOptions options, RecordStore store) {
        String record = RedisRecords.keyOf(options);
        RedisRecords.Entry entry = Futures.awaitRetryable(records.read(record));
        if (entry.state() == RedisRecords.State.NONE && !store.has(options)) {
            return false;
        }
        // The lock of a completed call is only ever held for a moment.
        Duration wait = entry.isRunning()
                ? options.getWaitTime()
                : options.getWaitTime().plus(records.timeout());
        Mutex locking = startLocking(record, wait.toNanos(), Telemetry.TEMPLATE);
        try (Mutex lock = locking.await() ? locking : null) {
            entry = Futures.awaitRetryable(records.read(record));
            if (lock == null) {
                if (entry.isCompleted() || store.has(options)) {
                    throw new RequestInProgressException(
                            "A '" + options.getName() + "' request with this key has not freed it yet");
                }
                return false;
            }
            boolean blocks = entry.isCompleted() || entry.state() == RedisRecords.State.COMMITTING;
            if (blocks) {
                Futures.await(records.forget(record, entry));
            }
            return store.forget(options) || blocks;
        }
    }

    /** Until the method runs nothing has happened, so an outage is waited out like a running call. */
    private Found findPatiently(Request request, Function<Mutex, Attempt> attempt) {
        long waitUntil = scheduler.now() + request.options().getWaitTime().toNanos();
        while (true) {
            try {
                return find(request, attempt, waitUntil);
            } catch (StoreUnavailableException e) {
                if (scheduler.now() + PAUSE >= waitUntil
                        || records.redis().isClosed()
                        || Thread.currentThread().isInterrupted()) {
                    throw e;
                }
                Futures.await(scheduler.pause(Timer.RETRY, PAUSE));
            }
        }
    }

    /** The record is read while the lock is asked for, so that neither a first call nor a repeat waits for the other step. */
    private Found find(Request request, Function<Mutex, Attempt> attempt, long waitUntil) {
        CompletableFuture<RedisRecords.Entry> reading = records.read(request.record());
        Mutex locking = startLocking(request.record(), 0, request.method());
        RedisRecords.Entry entry = null;
        try {
            entry = Futures.awaitRetryable(reading);
        } finally {
            if (entry == null || entry.isCompleted()) {
                locking.abandon();
            }
        }
        Found found = entry.isCompleted() ? new Found(entry, null) : claim(request, attempt, locking);
        if (found.claimed() != null
                || found.entry().isCompleted()
                || request.options().getWaitTime().isZero()) {
            return found;
        }
        return claim(
                request,
                attempt,
                startLocking(request.record(), Math.max(0, waitUntil - scheduler.now()), request.method()));
    }

    private Mutex startLocking(String record, long waitTime, String method) {
        return locks.request("idempotent:" + Digests.of(List.of(record)), waitTime, method);
    }

    private Found claim(Request request, Function<Mutex, Attempt> attempt, Mutex lock) {
        if (!lock.await()) {
            // A running entry counts only while its lock is held; a crashed attempt leaves one behind.
            RedisRecords.Entry entry = Futures.awaitRetryable(records.read(request.record()));
            request.checkSameAs(entry);
            return new Found(entry, null);
        }
        return claim(attempt.apply(lock));
    }

    private static Found claim(Attempt attempt) {
        RedisRecords.Entry earlier = attempt.claim();
        return new Found(earlier, earlier.state() == RedisRecords.State.NONE ? attempt : null);
    }
}
