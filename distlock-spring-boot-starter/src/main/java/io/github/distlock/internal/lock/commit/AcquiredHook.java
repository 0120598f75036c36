package io.github.distlock.internal.lock.commit;

import io.github.distlock.internal.Attributes;
import io.github.distlock.internal.CallScope;
import io.github.distlock.internal.lock.engine.DefaultLockHandle;
import io.github.distlock.internal.lock.engine.LockEngine;
import io.github.distlock.internal.transaction.Transaction;
import io.github.distlock.internal.transaction.TransactionHook;
import io.github.distlock.internal.transaction.Transactions;
import java.lang.ref.WeakReference;
import java.util.List;
import java.util.Set;
import java.util.function.BooleanSupplier;

/**
 * Ties a handle from {@code acquire} to the transactions of the thread that took it. Each of them has a share of the lock, so
 * closing the handle inside one leaves the lock to that one's end.
 */
public record AcquiredHook(DefaultLockHandle handle, Thread thread) implements TransactionHook {
    /**
     * Begins to follow a handle that this thread has just taken.
     *
     * @param running false once the application has ended. Another may use the thread next, as in a test run
     * @param closed runs when the handle is closed
     */
    public static void follow(
            LockEngine engine,
            DefaultLockHandle handle,
            Transactions transactions,
            BooleanSupplier running,
            Runnable closed) {
        AcquiredHook hook = new AcquiredHook(handle, Thread.currentThread());
        transactions.open().forEach(hook::afterBegin);
        handle.attach(hook);
        handle.onRelease(() -> {
            Attributes shared = hook.isOwnThread() ? transactions.shared() : null;
            if (shared != null) {
                // A later call in the transaction could never get the lock from the store.
                KeptLocks.Turn turn =
                        shared.get(KeptLocks.class, KeptLocks::new).join(engine, handle.request(), Set.of());
                turn.keep(List.copyOf(handle.holders()));
                turn.leave();
            }
            closed.run();
        });
        // A handle that nothing refers to can never be closed, and must not fail this thread's transactions for ever.
        WeakReference<DefaultLockHandle> reachable = new WeakReference<>(handle);
        CallScope.enterWhile(() -> {
            DefaultLockHandle open = reachable.get();
            return open == null || open.isClosed() || !running.getAsBoolean() ? null : open;
        });
    }

    @Override
    public void afterBegin(Transaction transaction) {
        if (isOwnThread() && transaction.kind() == Transaction.Kind.THREAD) {
            CommitCheck.of(transaction).share(handle);
        }
    }

    private boolean isOwnThread() {
        return thread.equals(Thread.currentThread());
    }
}
