package io.github.distlock.internal.idempotency;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.distlock.DistlockException;
import io.github.distlock.internal.Futures;
import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.Timer;
import io.github.distlock.internal.lock.engine.DefaultLockHandle;
import io.github.distlock.internal.lock.transaction.Scope;
import io.github.distlock.internal.lock.transaction.Transaction;
import io.github.distlock.internal.lock.transaction.Transactions;
import io.github.distlock.internal.method.Invocation;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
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
    private final String key;
    private final String fingerprint;
    private final Duration ttl;
    private final DefaultLockHandle lock;
    private final String method;
    private volatile Records.@Nullable Entry outcome;

    Attempt(
            Records records,
            Scheduler scheduler,
            IdempotentSpec spec,
            String key,
            String fingerprint,
            DefaultLockHandle lock) {
        this.records = records;
        this.scheduler = scheduler;
        this.key = key;
        this.fingerprint = fingerprint;
        this.ttl = spec.ttl();
        this.lock = lock;
        this.method = spec.method();
    }

    /** Claims the record, or gives the entry of the attempt that has it. */
    Records.Entry claim() {
        try {
            Records.Entry earlier = Futures.awaitHarmless(write(new Records.Entry(Records.State.RUNNING, fingerprint)));
            if (earlier.state() != Records.State.NONE) {
                lock.close();
            }
            return earlier;
        } catch (RuntimeException e) {
            lock.close();
            throw e;
        }
    }

    /** Runs the body. Its result is encoded at once, before the caller can change it. */
    @Nullable
    Object run(Invocation call, Transactions transactions, Function<@Nullable Object, Records.Entry> encode) {
        Transaction callers = transactions.synchronizing().orElse(null);
        boolean deferred = callers != null
                && callers.join(lock, committed -> {
                    end(committed);
                    return completedFuture(null);
                });
        try {
            Object result = Scope.guard(lock, call::proceed);
            outcome = encode.apply(result);
            return result;
        } finally {
            if (!deferred) {
                end(!lock.tally().rolledBack());
            }
        }
    }

    private void end(boolean committed) {
        Records.Entry result = outcome;
        if (result == null || !committed) {
            // A claim that stays behind holds nobody up: only the lock does.
            write(new Records.Entry(Records.State.NONE, fingerprint));
            lock.close();
            return;
        }
        try {
            Futures.await(write(result));
            // From here on the record answers every repeat, so nobody has to wait for the release.
            lock.closeAsync();
        } catch (DistlockException e) {
            log.warn("The result of " + method + " is not stored yet, so its key stays taken: " + e.getMessage());
            storeLater(result, scheduler.now() + ttl.toNanos());
        }
    }

    private void storeLater(Records.Entry result, long expiry) {
        scheduler.after(
                Timer.RETRY,
                RETRY,
                () -> write(result).whenComplete((earlier, failure) -> {
                    if (failure == null || scheduler.now() >= expiry) {
                        lock.closeAsync();
                    } else if (!records.isClosed()) {
                        storeLater(result, expiry);
                    }
                }));
    }

    private CompletableFuture<Records.Entry> write(Records.Entry entry) {
        return records.write(key, lock.fencingToken(), entry, ttl);
    }
}
