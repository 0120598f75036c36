package io.github.distlock.internal.transaction;

import io.github.distlock.internal.Attributes;
import java.util.Collections;
import java.util.Map;
import java.util.Optional;
import java.util.WeakHashMap;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.reactive.GenericReactiveTransaction;

/** Follows a reactive transaction that blocking code subscribes to, as with {@code block()}. No Reactor context leads there. */
final class SubscribedTransactions implements TransactionExecutionListener {
    private final Map<TransactionExecution, Transaction> followed = Collections.synchronizedMap(new WeakHashMap<>());

    private final Object manager;

    SubscribedTransactions(Object manager) {
        this.manager = manager;
    }

    /** Only this step is sure to run on the subscribing thread. */
    @Override
    public void beforeBegin(TransactionExecution execution) {
        for (TransactionHook hook : Transaction.hooksInScope()) {
            followed.computeIfAbsent(
                            execution,
                            absent -> new Transaction(
                                    Transaction.Kind.SUBSCRIBED, execution.isReadOnly(), new Attributes()))
                    .register(hook);
        }
    }

    /** Not for one inside another, which would wait for the rows that the hooks have locked in that. */
    @Override
    public void afterBegin(TransactionExecution execution, @Nullable Throwable failure) {
        Transaction transaction = followed.get(execution);
        if (TransactionManagers.R2DBC
                && transaction != null
                && failure == null
                && execution instanceof GenericReactiveTransaction status
                && status.getSuspendedResources() == null) {
            R2dbcTransaction.begunBy(manager, transaction, status)
                    .ifPresent(sql -> transaction.hooks().forEach(hook -> hook.afterConnect(sql)));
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
