package io.github.distlock.internal.idempotency;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.distlock.StoreUnavailableException;
import io.github.distlock.idempotency.Idempotent;
import io.github.distlock.internal.Digests;
import io.github.distlock.internal.Futures;
import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.Timer;
import io.github.distlock.internal.lock.caller.BlockingLocks;
import io.github.distlock.internal.lock.caller.LockedCall;
import io.github.distlock.internal.lock.engine.DefaultLockHandle;
import io.github.distlock.internal.lock.engine.LockEngine;
import io.github.distlock.internal.lock.transaction.Transactions;
import io.github.distlock.internal.method.AnnotatedMethod;
import io.github.distlock.internal.method.Invocation;
import io.github.distlock.internal.method.MethodTemplate;
import io.github.distlock.lock.LockOptions;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Carries out {@link Idempotent}: it runs the method under the key's lock, unless the key's record has the answer. */
public final class IdempotentMethodTemplate implements MethodTemplate<Idempotent, IdempotentSpec> {

    private static final long PAUSE = MILLISECONDS.toNanos(50);

    private final Records records;
    private final LockEngine engine;
    private final BlockingLocks locks;
    private final Transactions transactions;
    private final Supplier<Json> json;
    private final Scheduler scheduler;

    /** The key's record, and our attempt if that has claimed it. */
    private record Found(Records.Entry entry, @Nullable Attempt claimed) {}

    public IdempotentMethodTemplate(
            Records records,
            LockEngine engine,
            BlockingLocks locks,
            Transactions transactions,
            Supplier<Json> json,
            Scheduler scheduler) {
        this.records = records;
        this.engine = engine;
        this.locks = locks;
        this.transactions = transactions;
        this.json = json;
        this.scheduler = scheduler;
    }

    @Override
    public IdempotentSpec describe(AnnotatedMethod method, Idempotent annotation) {
        return IdempotentSpec.read(method, annotation, json, transactions.takesPart(method));
    }

    @Override
    public @Nullable Object execute(IdempotentSpec spec, Invocation call) {
        String record = spec.recordOf(call);
        String fingerprint = spec.fingerprintOf(call);
        Answers answers = spec.answers();
        long waitUntil = scheduler.now() + spec.waitTime().toNanos();
        Found found = findPatiently(spec, record, fingerprint, waitUntil);
        if (found.claimed() != null) {
            return found.claimed()
                    .run(
                            call,
                            spec.takesPart() ? transactions : Transactions.NONE,
                            result -> answers.encode(result, fingerprint));
        }
        answers.checkSameRequest(found.entry(), fingerprint);
        return answers.replay(found.entry());
    }

    /** Until the method runs nothing has happened, so an outage is waited out like a running call. */
    private Found findPatiently(IdempotentSpec spec, String record, String fingerprint, long waitUntil) {
        while (true) {
            try {
                return find(spec, record, fingerprint, waitUntil);
            } catch (StoreUnavailableException e) {
                if (scheduler.now() + PAUSE >= waitUntil
                        || records.isClosed()
                        || Thread.currentThread().isInterrupted()) {
                    throw e;
                }
                CompletableFuture<Void> paused = new CompletableFuture<>();
                scheduler.after(Timer.RETRY, PAUSE, () -> paused.complete(null));
                Futures.await(paused);
            }
        }
    }

    /** The record is read while the lock is asked for, so that neither a first call nor a repeat waits for the other step. */
    private Found find(IdempotentSpec spec, String record, String fingerprint, long waitUntil) {
        CompletableFuture<Records.Entry> reading = records.read(record);
        LockedCall locking = startLocking(spec, record, 0);
        Records.Entry entry = null;
        try {
            entry = Futures.awaitHarmless(reading);
        } finally {
            if (entry == null || entry.isCompleted()) {
                locking.abandon();
            }
        }
        Found found = entry.isCompleted() ? new Found(entry, null) : claim(spec, record, fingerprint, locking);
        if (found.claimed() != null
                || found.entry().isCompleted()
                || spec.waitTime().isZero()) {
            return found;
        }
        return claim(spec, record, fingerprint, startLocking(spec, record, Math.max(0, waitUntil - scheduler.now())));
    }

    private LockedCall startLocking(IdempotentSpec spec, String record, long waitTime) {
        LockOptions options = LockOptions.key("idempotent:" + Digests.of(List.of(record)))
                .store("redis")
                .waitTime(Duration.ofNanos(waitTime));
        return locks.start(engine.request(options, spec.method()));
    }

    private Found claim(IdempotentSpec spec, String record, String fingerprint, LockedCall locking) {
        DefaultLockHandle lock = BlockingLocks.await(locking).orElse(null);
        if (lock == null) {
            // A running entry counts only while its lock is held; a crashed attempt leaves one behind.
            Records.Entry entry = Futures.awaitHarmless(records.read(record));
            spec.answers().checkSameRequest(entry, fingerprint);
            return new Found(entry, null);
        }
        Attempt attempt = new Attempt(records, scheduler, spec, record, fingerprint, lock);
        Records.Entry earlier = attempt.claim();
        return new Found(earlier, earlier.state() == Records.State.NONE ? attempt : null);
    }
}
