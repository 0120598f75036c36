package io.github.distlock.internal.lock.caller;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.github.distlock.internal.Attributes;
import io.github.distlock.internal.Futures;
import io.github.distlock.internal.lock.commit.CommitCheck;
import io.github.distlock.internal.lock.commit.HandleHook;
import io.github.distlock.internal.lock.commit.KeptLocks;
import io.github.distlock.internal.lock.engine.Acquisition;
import io.github.distlock.internal.lock.engine.DefaultLockHandle;
import io.github.distlock.internal.lock.engine.Holder;
import io.github.distlock.internal.lock.engine.LockEngine;
import io.github.distlock.internal.lock.store.LockRequest;
import io.github.distlock.internal.transaction.Transaction;
import io.github.distlock.internal.transaction.TransactionTally;
import io.github.distlock.lock.LockBusyException;
import io.github.distlock.lock.LockLostException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.core.log.LogAccessor;

/**
 * One call under a lock, from its wait to its release.
 *
 * <p>Invariant: the handle is released once, by the last to end of the call's work and the transactions around it.
 */
public final class LockedCall {
    private static final LogAccessor log = new LogAccessor(LockedCall.class);

    private final LockRequest request;
    private final KeptLocks.@Nullable Turn turn;
    private final Acquisition wait;
    private final CompletableFuture<Optional<DefaultLockHandle>> acquisition;
    private final TransactionTally begun = new TransactionTally();
    private final AtomicBoolean working = new AtomicBoolean(true);

    /** The work, and each transaction that keeps the lock. */
    private final AtomicInteger users = new AtomicInteger(1);

    /**
     * Starts the wait.
     *
     * @param entered the holders that the caller has re-entered
     * @param shared the state of the caller's transactions, if it has any
     */
    public LockedCall(
            LockEngine engine, LockRequest request, Map<String, Holder> entered, @Nullable Attributes shared) {
        this.request = request;
        this.turn = shared == null
                ? null
                : shared.get(KeptLocks.class, KeptLocks::new).join(engine, request, entered.keySet());
        this.wait = engine.acquisition(request);
        this.acquisition = wait.start(entered, turn);
    }

    LockRequest request() {
        return request;
    }

    /** Empty means busy. */
    public CompletableFuture<Optional<DefaultLockHandle>> acquisition() {
        return acquisition;
    }

    /** Every call reports its wait, unless it is abandoned. One whose thread waits does so afterwards. */
    public void reportWait() {
        wait.report();
    }

    /** Makes it busy now, unless its wait has ended. */
    void giveUp(String reason) {
        wait.giveUp(reason);
    }

    /** Only after the wait has been answered. */
    public boolean isBusy() {
        return acquisition.getNow(Optional.empty()).isEmpty();
    }

    /** Only if it {@link #isBusy}. */
    public LockBusyException busyException() {
        return wait.busyException();
    }

    /** Only after the grant. */
    public DefaultLockHandle handle() {
        return acquisition.getNow(Optional.empty()).orElseThrow();
    }

    /** The caller's work begins, and from now on the transactions under the handle check it. */
    public DefaultLockHandle begin() {
        DefaultLockHandle handle = handle();
        handle.attach(begun, new HandleHook(handle));
        return handle.begin();
    }

    /** Whether the caller had every key already. */
    boolean hasReentered() {
        return !acquisition.isCompletedExceptionally()
                && !isBusy()
                && handle().granted().isEmpty();
    }

    /** Has the caller's transactions check the lock, and keep it if it is new. Tells whether any keeps it. */
    public boolean join(List<Transaction> transactions) {
        DefaultLockHandle handle = handle();
        boolean kept = false;
        for (Transaction transaction : transactions) {
            if (handle.granted().isEmpty()) {
                CommitCheck.of(transaction).add(handle);
                continue;
            }
            users.incrementAndGet();
            if (CommitCheck.of(transaction)
                    .keep(handle, () -> users.decrementAndGet() == 0 ? handle.closeAsync() : completedFuture(null))) {
                kept = true;
            } else {
                users.decrementAndGet();
            }
        }
        if (kept && turn != null) {
            turn.keep(handle.granted());
        }
        return kept;
    }

    /** Runs a part of the work on this thread. If it throws, the call has ended. */
    <T extends @Nullable Object> T run(Supplier<T> work) {
        try {
            return handle().call(work);
        } catch (Throwable failure) {
            finishNow(failure);
            throw failure;
        }
    }

    /** As {@link #finish}, but waits, and throws what the call ends in. */
    void finishNow(@Nullable Throwable failure) {
        Throwable ending = Futures.await(endWork(handle -> completedFuture(handle.releaseAndWait())))
                ? failure
                : afterLoss(failure);
        if (ending != null) {
            throw Futures.rethrow(ending);
        }
    }

    /** Ends the work, and gives what the call ends in: its own failure, a loss, or null if it keeps its result. */
    public CompletableFuture<@Nullable Throwable> finish(@Nullable Throwable failure) {
        return endWork(DefaultLockHandle::release).thenApply(held -> held ? failure : afterLoss(failure));
    }

    /** Gives up, whether or not the lock has been granted meanwhile. After the work's end it does nothing. */
    public void abandon() {
        acquisition.cancel(false);
        reportWait();
        acquisition.thenAccept(handle -> handle.ifPresent(granted -> endWork(DefaultLockHandle::release)));
    }

    /** Tells whether the lock was held until now. */
    private CompletableFuture<Boolean> endWork(Function<DefaultLockHandle, CompletableFuture<Boolean>> release) {
        if (!working.getAndSet(false)) {
            return completedFuture(true);
        }
        DefaultLockHandle handle = handle();
        // Asked first, since a transaction may release the handle as soon as the work has left.
        boolean held = handle.isHeld();
        CompletableFuture<Boolean> verdict =
                users.decrementAndGet() == 0 ? release.apply(handle) : completedFuture(held);
        endTurn();
        return verdict;
    }

    /**
     * What the call ends in, once its lock has turned out to be lost. Null if it keeps its result.
     *
     * @param failure what the work threw, if anything
     */
    private @Nullable Throwable afterLoss(@Nullable Throwable failure) {
        DefaultLockHandle handle = handle();
        if (failure != null) {
            if (!(failure instanceof LockLostException)) {
                failure.addSuppressed(handle.lostException());
            }
            return failure;
        }
        if (begun.committed()) {
            log.warn("The lock on " + request.describe() + " was lost after the transaction of " + request.method()
                    + " had committed");
            return null;
        }
        return handle.lostException();
    }

    void endTurn() {
        if (turn != null) {
            turn.leave();
        }
    }
}
