package io.github.distlock.internal.lock.caller;

import io.github.distlock.internal.Futures;
import io.github.distlock.internal.Warnings;
import io.github.distlock.internal.jpa.EntityRefresh;
import io.github.distlock.internal.lock.commit.AcquiredHook;
import io.github.distlock.internal.lock.engine.DefaultLockHandle;
import io.github.distlock.internal.lock.engine.Holder;
import io.github.distlock.internal.lock.engine.LockEngine;
import io.github.distlock.internal.lock.fence.Fencing;
import io.github.distlock.internal.lock.store.LockRequest;
import io.github.distlock.internal.transaction.Transaction;
import io.github.distlock.internal.transaction.Transactions;
import io.github.distlock.lock.LockInterruptedException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Locks for a caller whose thread waits: it may re-enter, be interrupted, and have transactions open. */
public final class BlockingLocks implements AutoCloseable {
    private final LockEngine engine;
    private final Transactions transactions;
    private final EntityRefresh entities;
    private final PoolWatch pools;
    private final Warnings warnings = new Warnings(BlockingLocks.class);

    private final AtomicBoolean running = new AtomicBoolean(true);

    public BlockingLocks(LockEngine engine, Transactions transactions, EntityRefresh entities) {
        this.engine = engine;
        this.transactions = transactions;
        this.entities = entities;
        this.pools = new PoolWatch(engine);
    }

    /**
     * Waits for the lock and ties it to the transactions that are open on this thread, unless the call {@linkplain
     * LockedCall#isBusy is busy}.
     */
    public LockedCall begin(LockRequest request, boolean reenters, Fencing fencing) {
        Map<String, Holder> entered =
                reenters ? Holder.enterAll(request, key -> RunningCall.ownHolder(engine, request.idOf(key))) : Map.of();
        List<Transaction> open = transactions.open();
        boolean hopeless = RunningCall.exists()
                && request.keys().stream()
                        .anyMatch(key -> !entered.containsKey(key) && RunningCall.blocks(engine, request.idOf(key)));
        LockedCall call =
                new LockedCall(engine, hopeless ? request.withNoWait() : request, entered, transactions.shared());
        pools.watch(call, transactions.keptConnections());
        await(call)
                .ifPresent(handle -> call.run(() -> {
                    // First, so that a transaction does not keep a lock whose row the call could not get.
                    fencing.begin(handle, open);
                    refresh(handle, fencing, open, call.join(open));
                    return handle;
                }));
        return call;
    }

    /** Waits for a handle that the application closes itself, and that no call re-enters. */
    LockedCall take(LockRequest request, Fencing fencing) {
        List<Transaction> open = transactions.open();
        LockedCall call = new LockedCall(engine, request, Map.of(), transactions.shared());
        pools.watch(call, transactions.keptConnections());
        await(call).ifPresent(handle -> {
            handle.onRelease(call::endTurn);
            try {
                fencing.begin(handle, open);
                AcquiredHook.follow(engine, handle, transactions, running::get, call::endTurn);
                refresh(handle, fencing, open, !open.isEmpty());
            } catch (Throwable failure) {
                handle.close();
                throw failure;
            }
        });
        return call;
    }

    /** Runs a synchronous body, whose thread re-enters the call's keys meanwhile. If it throws, the call has ended. */
    public <T extends @Nullable Object> T run(LockedCall call, Supplier<T> body) {
        return RunningCall.run(engine, call, body);
    }

    @Override
    public void close() {
        running.set(false);
    }

    /** Empty means busy. */
    static Optional<DefaultLockHandle> await(LockedCall call) {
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
        return Futures.await(call.acquisition()).map(granted -> call.begin());
    }

    /** @param kept whether a transaction that was already open keeps the lock */
    private void refresh(DefaultLockHandle handle, Fencing fencing, List<Transaction> open, boolean kept) {
        if (handle.isNewProtection()) {
            String method = handle.request().method();
            warnOfStaleReads(method, kept);
            transactions.clearQueryCaches();
            entities.refreshAtGrant(method, database -> open.isEmpty() && fencing.refreshesSoon(database));
        }
    }

    private void warnOfStaleReads(String method, boolean kept) {
        if (kept) {
            warnings.warn(
                    method,
                    "took a lock inside an open transaction. The lock is kept until that ends, but what the transaction read earlier may be stale, and with repeatable read the call throws StaleSnapshotException whenever another holder has committed meanwhile. Take the lock outside it if you can.");
        } else if (transactions.isInEmptyScope()) {
            warnings.warn(
                    method,
                    "took a lock inside a @Transactional scope with no transaction, such as SUPPORTS. What it read earlier may be stale. Take the lock outside it if you can.");
        }
    }
}
