package io.github.distlock.internal.lock.transaction;

import java.util.ArrayList;
import java.util.List;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.support.DefaultTransactionDefinition;
import org.springframework.transaction.support.DefaultTransactionStatus;

/** An imperative transaction whose manager is known. Only its own thread uses this. */
public final class ManagedTransaction {
    private final PlatformTransactionManager manager;
    private final DefaultTransactionStatus status;
    private final Transaction transaction;
    private final RaisedRows rows;
    private final List<Runnable> checks = new ArrayList<>();

    ManagedTransaction(PlatformTransactionManager manager, DefaultTransactionStatus status, Transaction transaction) {
        this.manager = manager;
        this.status = status;
        this.transaction = transaction;
        this.rows = new RaisedRows(transaction);
    }

    /** Those that a write on this thread may be part of, innermost first. */
    public static List<ManagedTransaction> open() {
        return ThreadTransaction.managed(ThreadTransaction::isOpen);
    }

    public PlatformTransactionManager manager() {
        return manager;
    }

    public TransactionStatus status() {
        return status;
    }

    /** The manager's own object, which holds the connection. */
    public Object resources() {
        return status.getTransaction();
    }

    public Transaction transaction() {
        return transaction;
    }

    public RaisedRows rows() {
        return rows;
    }

    /** The check runs after the application's callbacks. If it throws, the transaction rolls back. */
    public void checkAtCommit(Runnable check) {
        checks.add(check);
    }

    void check() {
        if (!status.isRollbackOnly()) {
            checks.forEach(Runnable::run);
        }
    }

    /** Makes its commit fail, as a {@code @Transactional} method does that joins it and throws. */
    public void doom() {
        TransactionStatus joined =
                manager.getTransaction(new DefaultTransactionDefinition(TransactionDefinition.PROPAGATION_MANDATORY));
        joined.setRollbackOnly();
        manager.rollback(joined);
    }
}
