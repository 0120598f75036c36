package io.github.distlock.internal.lock.commit;

import io.github.distlock.internal.lock.engine.DefaultLockHandle;
import io.github.distlock.internal.transaction.Transaction;
import io.github.distlock.internal.transaction.TransactionHook;

/** Has each transaction that begins under a handle check that handle's locks. */
public record HandleHook(DefaultLockHandle handle) implements TransactionHook {
    @Override
    public void afterBegin(Transaction transaction) {
        CommitCheck.of(transaction).add(handle);
    }

    @Override
    public void beforeCommit(Transaction transaction) {
        if (transaction.kind() == Transaction.Kind.REACTIVE) {
            // A cancel does not stop a commit that has begun, so it must not release the locks around it.
            CommitCheck.of(transaction).share(handle);
        } else if (transaction.kind() == Transaction.Kind.SUBSCRIBED && handle.isLost()) {
            // The commit's thread must not wait for the store, so this goes by what the instance knows.
            throw handle.lostException();
        }
    }
}
