package io.github.distlock.internal.transaction;

import java.util.Collections;
import java.util.Map;
import java.util.Optional;
import java.util.WeakHashMap;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;

/** Follows a reactive transaction that blocking code subscribes to, as with {@code block()}. No Reactor context leads there. */
final class SubscribedTransactions implements TransactionExecutionListener {
    private final Map<TransactionExecution, Transaction> followed = Collections.synchronizedMap(new WeakHashMap<>());

    /** Only this step is sure to run on the subscribing thread. */
    @Override
    public void beforeBegin(TransactionExecution execution) {
        for (TransactionHook hook : Transaction.hooksInScope()) {
            followed.computeIfAbsent(
                            execution, absent -> new Transaction(Transaction.Kind.SUBSCRIBED, execution.isReadOnly()))
                    .register(hook);
        }
    }

    @Override
    public void beforeCommit(TransactionExecution execution) {
        Optional.ofNullable(followed.get(execution)).ifPresent(Transaction::prepareCommit);
    }

    @Override
    public void afterCommit(TransactionExecution execution, @Nullable Throwable failure) {
        Transaction transaction = followed.remove(execution);
        if (transaction != null && failure == null) {
            transaction.complete(true);
        }
    }
}
