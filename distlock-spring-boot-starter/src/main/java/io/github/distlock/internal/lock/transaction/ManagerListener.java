package io.github.distlock.internal.lock.transaction;

import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.support.DefaultTransactionStatus;

/** Ties each transaction of one imperative manager to the locks under which it begins. */
final class ManagerListener implements TransactionExecutionListener {
    private final PlatformTransactionManager manager;

    ManagerListener(PlatformTransactionManager manager) {
        this.manager = manager;
    }

    @Override
    public void beforeBegin(TransactionExecution execution) {
        if (execution.isNewTransaction()) {
            fences().forEach(fence -> fence.beforeBegin(manager, execution));
        }
    }

    @Override
    public void afterBegin(TransactionExecution execution, @Nullable Throwable failure) {
        if (failure == null && execution.isNewTransaction() && execution instanceof DefaultTransactionStatus status) {
            ManagedTransaction begun = ThreadTransaction.begun(manager, status);
            Scope.handles().forEach(handle -> begun.transaction().beginUnder(handle, status.isReadOnly()));
            try {
                fences().forEach(fence -> fence.afterBegin(begun));
            } catch (RuntimeException | Error refusal) {
                takeBack(status, refusal);
                throw refusal;
            }
        }
    }

    @Override
    public void beforeCommit(TransactionExecution execution) {
        ThreadTransaction.of(execution).ifPresent(ThreadTransaction::checkLast);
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

    /** Innermost first, so that a row that several of them share is first waited for on the innermost one's terms. */
    private static Stream<TransactionFence> fences() {
        return Scope.handles().stream().<TransactionFence>mapMulti((handle, fences) -> {
            if (handle.attachment() instanceof TransactionFence fence) {
                fences.accept(fence);
            }
        });
    }
}
