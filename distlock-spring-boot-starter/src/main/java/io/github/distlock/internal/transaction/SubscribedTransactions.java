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

    private static final class Subscribed extends Transaction {
        private final boolean readOnly;

        Subscribed(boolean readOnly) {
            this.readOnly = readOnly;
        }

        @Override
        public Kind kind() {
            return Kind.SUBSCRIBED;
        }

        @Override
        public boolean isReadOnly() {
            return readOnly;
        }
    }

    /** Only this step is sure to run on the subscribing thread. */
    @Override
    public void beforeBegin(TransactionExecution execution) {
        for (TransactionHook hook : Transaction.hooksInScope()) {
            followed.computeIfAbsent(execution, absent -> new Subscribed(execution.isReadOnly()))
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
