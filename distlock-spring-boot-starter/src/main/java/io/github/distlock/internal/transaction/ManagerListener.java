package io.github.distlock.internal.transaction;

import org.jspecify.annotations.Nullable;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.support.DefaultTransactionStatus;

/** Reports each transaction of one imperative manager to the hooks in whose scope it begins. */
final class ManagerListener implements TransactionExecutionListener {
    private final PlatformTransactionManager manager;

    ManagerListener(PlatformTransactionManager manager) {
        this.manager = manager;
    }

    @Override
    public void beforeBegin(TransactionExecution execution) {
        if (execution.isNewTransaction() && execution instanceof DefaultTransactionStatus status) {
            Transaction coming = new ThreadTransaction(manager, status);
            Transaction.hooksInScope().forEach(hook -> hook.beforeBegin(coming));
        }
    }

    @Override
    public void afterBegin(TransactionExecution execution, @Nullable Throwable failure) {
        if (failure == null && execution.isNewTransaction() && execution instanceof DefaultTransactionStatus status) {
            try {
                new ThreadTransaction(manager, status).follow().begin(Transaction.hooksInScope());
            } catch (RuntimeException | Error refusal) {
                takeBack(status, refusal);
                throw refusal;
            }
        }
    }

    @Override
    public void beforeCommit(TransactionExecution execution) {
        ThreadTransaction.of(execution).ifPresent(ThreadTransaction::committing);
    }

    @Override
    public void afterCommit(TransactionExecution execution, @Nullable Throwable failure) {
        ThreadTransaction.of(execution).ifPresent(found -> found.ended(failure == null));
    }

    @Override
    public void afterRollback(TransactionExecution execution, @Nullable Throwable failure) {
        ThreadTransaction.of(execution).ifPresent(found -> found.ended(false));
    }

    /**
     * When a listener throws, Spring leaves the new transaction open, but does resume what it had suspended. So this rolls back
     * a copy that has nothing to resume.
     */
    private void takeBack(DefaultTransactionStatus status, Throwable refusal) {
        try {
            manager.rollback(new DefaultTransactionStatus(
                    status.getTransactionName(),
                    status.getTransaction(),
                    true,
                    status.isNewSynchronization(),
                    status.isNested(),
                    status.isReadOnly(),
                    status.isDebug(),
                    null));
        } catch (RuntimeException e) {
            refusal.addSuppressed(e);
        } finally {
            afterRollback(status, null);
        }
    }
}
