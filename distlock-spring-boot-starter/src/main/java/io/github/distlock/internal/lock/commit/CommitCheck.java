package io.github.distlock.internal.lock.commit;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.github.distlock.internal.Futures;
import io.github.distlock.internal.lock.engine.DefaultLockHandle;
import io.github.distlock.internal.lock.engine.Holder;
import io.github.distlock.internal.transaction.Transaction;
import io.github.distlock.internal.transaction.TransactionHook;
import io.github.distlock.internal.transaction.TransactionTally;
import io.github.distlock.lock.LockLostException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The locks of one transaction: the holders that the store must confirm before its commit, and the releases that wait for its end.
 * It takes both until the transaction is sealed.
 */
public final class CommitCheck implements TransactionHook {
    private final Transaction transaction;
    private final Set<Holder> holders = new LinkedHashSet<>();
    private final Deque<Supplier<CompletableFuture<?>>> releases = new ArrayDeque<>();
    private final Set<Holder> excused = new HashSet<>();
    private volatile boolean givenUp;
    private volatile boolean ended;

    private CommitCheck(Transaction transaction) {
        this.transaction = transaction;
        transaction.register(this);
    }

    public static CommitCheck of(Transaction transaction) {
        return transaction.attributes().get(CommitCheck.class, () -> new CommitCheck(transaction));
    }

    /** Has the commit check the handle's locks. False if it is too late. */
    public synchronized boolean add(DefaultLockHandle handle) {
        if (transaction.isSealed()) {
            return false;
        }
        holders.addAll(handle.holders());
        return true;
    }

    /** As {@link #add}, and runs the release after the transaction's end. */
    public synchronized boolean keep(DefaultLockHandle handle, Supplier<CompletableFuture<?>> release) {
        boolean added = add(handle);
        if (added) {
            releases.push(release);
        }
        return added;
    }

    /** As {@link #add}, and keeps the handle's locks until the transaction's end, whatever becomes of the handle. */
    void share(DefaultLockHandle handle) {
        DefaultLockHandle own = handle.reenter();
        if (!keep(handle, own::release)) {
            own.release();
        }
    }

    /** The store need not be asked about this holder. What the instance knows of its lease still counts. */
    public synchronized void excuse(Holder holder) {
        excused.add(holder);
    }

    /** Asks the store, and fails with {@link LockLostException} unless every lock is still held. */
    @Override
    public CompletableFuture<?> approveCommit() {
        List<Holder> asked;
        List<Holder> unsure;
        synchronized (this) {
            asked = List.copyOf(holders);
            unsure = new ArrayList<>(holders);
            unsure.removeAll(excused);
        }

        return (allHeld(asked) ? Holder.confirmAll(unsure, 0) : completedFuture(false)).handle((held, failure) -> {
            if (failure != null) {
                throw refusal(asked, "could not be confirmed", Futures.cause(failure));
            }
            if (!held || !allHeld(asked) || givenUp) {
                throw refusal(asked, "was lost", null);
            }
            return true;
        });
    }

    @Override
    public CompletableFuture<?> afterCompletion(Transaction same, boolean committed) {
        ended = true;
        return releaseAll();
    }

    /** Whether it has not ended, and may keep a lock or a lock's row from others. */
    synchronized boolean hasLocks() {
        return !holders.isEmpty() && !ended && !givenUp;
    }

    /** Whether it has its locks only from calls that are still at work around it. */
    synchronized boolean isUnderCalls() {
        return releases.isEmpty() && allHeld(holders);
    }

    /** Takes the transaction for rolled back. If it is still running, its check makes that true. */
    void giveUp() {
        givenUp = true;
        transaction
                .sql()
                .forEach(part -> part.abandon(new LockLostException(
                        "The transaction took too long to end, so its locks were released", null)));
        transaction.hooks().stream()
                .filter(TransactionTally.class::isInstance)
                .forEach(tally -> tally.afterCompletion(transaction, false));

        releaseAll();
    }

    /** The latest first. */
    private CompletableFuture<?> releaseAll() {
        List<Supplier<CompletableFuture<?>>> waiting;
        synchronized (this) {
            waiting = List.copyOf(releases);
            releases.clear();
        }
        return CompletableFuture.allOf(waiting.stream().map(Supplier::get).toArray(CompletableFuture<?>[]::new));
    }

    private static boolean allHeld(Collection<Holder> holders) {
        return holders.stream().allMatch(Holder::isHeld);
    }

    private static LockLostException refusal(List<Holder> holders, String what, @Nullable Throwable cause) {
        List<String> keys = holders.stream().map(Holder::key).limit(10).toList();
        return new LockLostException("The lock on " + keys + " " + what + ", so the transaction is rolled back", cause);
    }
}
