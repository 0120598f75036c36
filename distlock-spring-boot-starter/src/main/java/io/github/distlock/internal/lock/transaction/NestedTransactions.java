package io.github.distlock.internal.lock.transaction;

import org.jspecify.annotations.Nullable;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;

/**
 * Follows one manager's {@code NESTED} transactions. Synchronizations hear of savepoints too, but only where the manager has
 * them, and never of one that is released.
 */
record NestedTransactions(Object source) implements TransactionExecutionListener {

    @Override
    public void afterBegin(TransactionExecution execution, @Nullable Throwable failure) {
        if (failure == null && isSavepoint(execution)) {
            ThreadTransaction.openOn(source).ifPresent(open -> open.savepoints().set(execution));
            count(1);
            Scope.handles().forEach(handle -> handle.tally().savepointBegan());
        }
    }

    @Override
    public void afterCommit(TransactionExecution execution, @Nullable Throwable failure) {
        if (isSavepoint(execution)) {
            count(-1);
            Scope.handles().forEach(handle -> handle.tally().savepointEnded(true, execution.isReadOnly()));
        }
    }

    @Override
    public void beforeRollback(TransactionExecution execution) {
        if (isSavepoint(execution)) {
            ThreadTransaction.expectSavepointRollback(source);
        }
    }

    @Override
    public void afterRollback(TransactionExecution execution, @Nullable Throwable failure) {
        if (isSavepoint(execution)) {
            ThreadTransaction.openOn(source).ifPresent(open -> open.savepoints().rollBackTo(execution));
            count(-1);
            Scope.handles().forEach(handle -> handle.tally().savepointEnded(false, execution.isReadOnly()));
        }
    }

    private void count(int change) {
        ManagedTransaction.open().stream()
                .filter(open -> TransactionManagers.sourceOf(open.manager()) == source)
                .findFirst()
                .ifPresent(open -> open.rows().countSavepoints(change));
    }

    private static boolean isSavepoint(TransactionExecution execution) {
        return execution.isNested() && !execution.isNewTransaction();
    }
}
