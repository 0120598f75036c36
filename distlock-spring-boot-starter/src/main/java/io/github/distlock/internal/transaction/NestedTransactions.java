package io.github.distlock.internal.transaction;

import java.util.stream.Stream;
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
            ThreadTransaction.openOn(source).ifPresent(open -> {
                open.savepoints().set(execution);
                open.countSavepoints(1);
            });
            tallies().forEach(TransactionTally::savepointBegan);
        }
    }

    @Override
    public void afterCommit(TransactionExecution execution, @Nullable Throwable failure) {
        if (isSavepoint(execution)) {
            ended(execution, true);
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
            ended(execution, false);
        }
    }

    private void ended(TransactionExecution execution, boolean released) {
        ThreadTransaction.openOn(source).ifPresent(open -> open.countSavepoints(-1));
        tallies().forEach(tally -> tally.savepointEnded(released, execution.isReadOnly()));
    }

    private static Stream<TransactionTally> tallies() {
        return Transaction.hooksInScope().stream()
                .filter(TransactionTally.class::isInstance)
                .map(TransactionTally.class::cast);
    }

    private static boolean isSavepoint(TransactionExecution execution) {
        return execution.isNested() && !execution.isNewTransaction();
    }
}
