package io.github.distlock.internal.lock.transaction;

import io.github.distlock.internal.lock.engine.DefaultLockHandle;
import io.github.distlock.internal.lock.engine.TransactionTally;
import java.util.Collections;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;

/**
 * Checks a reactive transaction that blocking code subscribes to under a lock, as with {@code block()}. No Reactor
 * context leads there, and the commit's thread must not wait for the store, so it goes by what this instance knows.
 */
final class SubscribedTransactions implements TransactionExecutionListener {

    private final Map<TransactionExecution, Set<DefaultLockHandle>> handles =
            Collections.synchronizedMap(new WeakHashMap<>());

    @Override
    public void beforeBegin(TransactionExecution transaction) {
        Set<DefaultLockHandle> held = Scope.handles();
        if (!held.isEmpty()) {
            handles.put(transaction, held);
        }
    }

    @Override
    public void beforeCommit(TransactionExecution transaction) {
        for (DefaultLockHandle handle : handles.getOrDefault(transaction, Set.of())) {
            if (handle.isLost()) {
                throw handle.lostException();
            }
        }
    }

    @Override
    public void afterCommit(TransactionExecution transaction, @Nullable Throwable failure) {
        if (failure == null) {
            for (DefaultLockHandle handle : handles.getOrDefault(transaction, Set.of())) {
                TransactionTally tally = handle.tally();
                tally.began();
                tally.ended(true, transaction.isReadOnly());
            }
        }
    }
}
