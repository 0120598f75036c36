package io.github.distlock.internal.transaction;

import io.github.distlock.internal.transaction.TransactionTally.End;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.support.DefaultTransactionStatus;

/**
 * Reports each transaction of one imperative manager to the hooks in whose scope it begins. It also follows {@code NESTED}
 * savepoints. Synchronizations hear of those too, but only where the manager has them, and never of one that is released.
 */
record ManagerListener(PlatformTransactionManager manager) implements TransactionExecutionListener {
    @Override
    public void beforeBegin(TransactionExecution execution) {
        if (execution.isNewTransaction() && execution instanceof DefaultTransactionStatus status) {
            Transaction coming = new ThreadTransaction(manager, status);
            Transaction.hooksInScope().forEach(hook -> hook.beforeBegin(coming));
        }
    }

    @Override
    public void afterBegin(TransactionExecution execution, @Nullable Throwable failure) {
        if (failure == null && isSavepoint(execution)) {
            open().ifPresent(open -> open.beginNested(execution));
            tallies().forEach(TransactionTally::savepointBegan);
        } else if (failure == null
                && execution.isNewTransaction()
                && execution instanceof DefaultTransactionStatus status) {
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
        ended(execution, failure == null || isSavepoint(execution));
    }

    @Override
    public void beforeRollback(TransactionExecution execution) {
        if (isSavepoint(execution)) {
            ThreadTransaction.expectSavepointRollback(TransactionManagers.sourceOf(manager));
        }
    }

    @Override
    public void afterRollback(TransactionExecution execution, @Nullable Throwable failure) {
        ended(execution, false);
    }

    private void ended(TransactionExecution execution, boolean committed) {
        if (isSavepoint(execution)) {
            open().ifPresent(open -> open.endNested(execution, committed));
            boolean asked = execution instanceof DefaultTransactionStatus status && status.isLocalRollbackOnly();
            End end = committed ? End.RELEASED : asked ? End.CANCELLED : End.FAILED;
            tallies().forEach(tally -> tally.savepointEnded(end, execution.isReadOnly()));
        } else {
            ThreadTransaction.of(execution).ifPresent(found -> found.ended(committed));
        }
    }

    private Optional<ThreadTransaction> open() {
        return ThreadTransaction.openOn(TransactionManagers.sourceOf(manager));
    }

    private static Stream<TransactionTally> tallies() {
        return Transaction.hooksInScope().stream()
                .filter(TransactionTally.class::isInstance)
                .map(TransactionTally.class::cast);
    }

    private static boolean isSavepoint(TransactionExecution execution) {
        return execution.isNested() && !execution.isNewTransaction();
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
            status.setCompleted();
        }
    }
}
