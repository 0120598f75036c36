package io.github.distlock.internal.lock.transaction;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.github.distlock.internal.Futures;
import io.github.distlock.internal.lock.engine.DefaultLockHandle;
import io.github.distlock.internal.lock.engine.Holder;
import io.github.distlock.internal.lock.engine.TransactionTally;
import io.github.distlock.lock.LockLostException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * What one transaction, imperative or reactive, owes to locks: the holders that it checks before its commit, and the
 * callers who wait for its end. It takes both until it is sealed, which it is from its last check or its end.
 */
public final class Transaction {

    private final Set<Holder> holders = new LinkedHashSet<>();
    private final Deque<Ending> endings = new ArrayDeque<>();
    private final Savepoints savepoints = new Savepoints();
    private boolean sealed;
    private boolean keepsLocks;
    private volatile boolean givenUp;
    private volatile boolean rolledBack;

    /** What follows a transaction. */
    public interface Ending {
        CompletableFuture<?> after(boolean committed);
    }

    /** False if it is too late. */
    public synchronized boolean join(DefaultLockHandle handle, @Nullable Ending ending) {
        if (sealed) {
            return false;
        }
        holders.addAll(handle.holders());
        if (ending != null) {
            endings.push(ending);
            keepsLocks = true;
        }
        return true;
    }

    public Savepoints savepoints() {
        return savepoints;
    }

    /** Joins a handle that was there before the transaction began, and so counts its outcome. */
    synchronized void beginUnder(DefaultLockHandle handle, boolean readOnly) {
        if (join(handle, null)) {
            TransactionTally tally = handle.tally();
            tally.began();
            endings.push(committed -> {
                tally.ended(committed, readOnly);
                return completedFuture(null);
            });
        }
    }

    /** Whether a release waits for its end. */
    synchronized boolean keepsLocks() {
        return keepsLocks;
    }

    public synchronized boolean isSealed() {
        return sealed;
    }

    synchronized void seal() {
        sealed = true;
    }

    synchronized boolean hasLocks() {
        return !holders.isEmpty();
    }

    /** Asks the store, and fails with {@link LockLostException} unless every lock is still held. */
    public CompletableFuture<?> check() {
        List<Holder> asked;
        synchronized (this) {
            asked = List.copyOf(holders);
        }
        return (allHeld(asked) ? Holder.confirmAll(asked, 0) : completedFuture(false)).handle((held, failure) -> {
            if (failure != null) {
                throw refusal(asked, "could not be confirmed", Futures.cause(failure));
            }
            if (!held || !allHeld(asked) || givenUp) {
                throw refusal(asked, "was lost", null);
            }
            return true;
        });
    }

    /** Only the first call does anything. */
    public CompletableFuture<?> end(boolean committed) {
        if (!committed) {
            rolledBack = true;
        }
        seal();
        return tellCallers(committed);
    }

    public boolean hasRolledBack() {
        return rolledBack;
    }

    /** Takes it for rolled back. If it is still running, its check makes that true. */
    void giveUp() {
        givenUp = true;
        tellCallers(false);
    }

    /** The latest first. */
    private CompletableFuture<?> tellCallers(boolean committed) {
        List<Ending> waiting;
        synchronized (this) {
            waiting = List.copyOf(endings);
            endings.clear();
            keepsLocks = false;
        }
        return CompletableFuture.allOf(
                waiting.stream().map(ending -> ending.after(committed)).toArray(CompletableFuture<?>[]::new));
    }

    private static boolean allHeld(List<Holder> holders) {
        return holders.stream().allMatch(Holder::isHeld);
    }

    private static LockLostException refusal(List<Holder> holders, String what, @Nullable Throwable cause) {
        List<String> keys = holders.stream().map(Holder::key).limit(10).toList();
        return new LockLostException("The lock on " + keys + " " + what + ", so the transaction is rolled back", cause);
    }
}
