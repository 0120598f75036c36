package io.github.distlock.internal.lock.caller;

import io.github.distlock.internal.Futures;
import io.github.distlock.internal.lock.engine.DefaultLockHandle;
import io.github.distlock.internal.lock.engine.Holder;
import io.github.distlock.internal.lock.engine.LockEngine;
import io.github.distlock.internal.lock.fence.Fencing;
import io.github.distlock.internal.lock.store.LockRequest;
import io.github.distlock.internal.lock.transaction.Transaction;
import io.github.distlock.internal.lock.transaction.Transactions;
import io.github.distlock.lock.LockInterruptedException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Locks for a caller whose thread waits: it may re-enter, be interrupted, and have transactions open. */
public final class BlockingLocks {

    private final LockEngine engine;
    private final Transactions transactions;

    public BlockingLocks(LockEngine engine, Transactions transactions) {
        this.engine = engine;
        this.transactions = transactions;
    }

    /**
     * Waits for the lock and ties it to the transactions that are open on this thread, unless the call {@linkplain
     * LockedCall#isBusy is busy}.
     */
    public LockedCall begin(LockRequest request, boolean reenters, Fencing fencing) {
        Map<String, Holder> entered = reenters
                ? Holder.enterAll(request, key -> RunningCalls.ownHolder(engine, request.idOf(key)))
                : Map.of();
        List<Transaction> open = transactions.open();
        boolean hopeless = request.keys().stream()
                .anyMatch(key -> !entered.containsKey(key) && RunningCalls.blocks(engine, request.idOf(key)));
        LockedCall call =
                new LockedCall(engine, hopeless ? request.withNoWait() : request, entered, transactions.keptLocks());
        await(call).ifPresent(handle -> {
            // First, so that a transaction does not keep a lock whose row the call could not get.
            boolean newlyFenced = request.fenced() && call.run(() -> fencing.begin(handle));
            boolean kept = call.join(open);
            if (newlyFenced || !handle.granted().isEmpty()) {
                transactions.warnOfStaleReads(request.method(), kept);
                call.run(() -> {
                    transactions.refresh(request.method());
                    return handle;
                });
            }
        });
        return call;
    }

    /** Runs a synchronous body, whose thread re-enters the call's keys meanwhile. If it throws, the call has ended. */
    public <T extends @Nullable Object> T run(LockedCall call, Supplier<T> body) {
        return RunningCalls.run(engine, call, body);
    }

    /** Starts a call that belongs to no thread and no transaction. The caller goes on to {@link #await} it, or abandons it. */
    public LockedCall start(LockRequest request) {
        return new LockedCall(engine, request, Map.of(), null);
    }

    /** Empty means busy. */
    public static Optional<DefaultLockHandle> await(LockedCall call) {
        try {
            // A fast grant must not hide an interrupt that was already there.
            if (Thread.currentThread().isInterrupted() && !call.hasReentered()) {
                throw new InterruptedException();
            }
            Futures.blockUntilDone(call.acquisition());
        } catch (InterruptedException e) {
            call.abandon();
            Thread.currentThread().interrupt();
            throw new LockInterruptedException(
                    "Interrupted while waiting for the lock on "
                            + call.request().describe(),
                    e);
        }
        call.reportWait();
        return Futures.await(call.acquisition()).map(DefaultLockHandle::begin);
    }
}
