package io.github.distlock.internal.lock;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.github.distlock.internal.Futures;
import io.github.distlock.lock.LockLostException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * What one transaction, imperative or reactive, owes to locks: the holds that it checks before its commit, and the
 * callers who wait for its end. It takes both until it is sealed, which it is from its last check or its end.
 */
public final class Transaction {

    private final Set<Hold> holds = new LinkedHashSet<>();
    private final Deque<Ending> endings = new ArrayDeque<>();
    private boolean sealed;
    private boolean keepsLocks;
    private volatile boolean givenUp;

    /** What follows a transaction. */
    public interface Ending {
        CompletableFuture<?> after(boolean committed);
    }

    /** False if it is too late. */
    public synchronized boolean join(Handle handle, @Nullable Ending ending) {
        if (sealed) {
            return false;
        }
        holds.addAll(handle.holds());
        if (ending != null) {
            endings.push(ending);
            keepsLocks = true;
        }
        return true;
    }

    /** Joins a handle that was there before the transaction began, and so counts its outcome. */
    synchronized void beginUnder(Handle handle, boolean readOnly) {
        if (join(handle, null)) {
            handle.transactions().began();
            endings.push(committed -> {
                handle.transactions().ended(committed, readOnly);
                return completedFuture(null);
            });
        }
    }

    /** Whether a release waits for its end. */
    synchronized boolean keepsLocks() {
        return keepsLocks;
    }

    synchronized boolean isSealed() {
        return sealed;
    }

    synchronized void seal() {
        sealed = true;
    }

    synchronized boolean hasLocks() {
        return !holds.isEmpty();
    }

    /** Asks the store, and fails with {@link LockLostException} unless every lock is still held. */
    CompletableFuture<?> check() {
        List<Hold> asked;
        synchronized (this) {
            asked = List.copyOf(holds);
        }
        return (allLive(asked) ? Handle.confirm(asked, 0) : completedFuture(false)).handle((held, failure) -> {
            if (failure != null) {
                throw refusal(asked, "could not be confirmed", Futures.cause(failure));
            }
            if (!held || !allLive(asked) || givenUp) {
                throw refusal(asked, "was lost", null);
            }
            return true;
        });
    }

    /** Only the first call does anything. */
    CompletableFuture<?> end(boolean committed) {
        seal();
        return tellCallers(committed);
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

    private static boolean allLive(List<Hold> holds) {
        return holds.stream().allMatch(Hold::isLive);
    }

    private static LockLostException refusal(List<Hold> holds, String what, @Nullable Throwable cause) {
        List<String> keys =
                holds.stream().map(hold -> hold.lease.id.key()).limit(10).toList();
        return new LockLostException("The lock on " + keys + " " + what + ", so the transaction is rolled back", cause);
    }
}
