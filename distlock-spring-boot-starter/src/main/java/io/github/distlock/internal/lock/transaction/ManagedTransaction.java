package io.github.distlock.internal.lock.transaction;

import java.sql.Connection;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.support.DefaultTransactionDefinition;
import org.springframework.transaction.support.DefaultTransactionStatus;
import org.springframework.transaction.support.TransactionSynchronization;

/** An imperative transaction whose manager is known. Only its own thread uses this. */
public final class ManagedTransaction implements TransactionSynchronization {
    private final PlatformTransactionManager manager;
    private final DefaultTransactionStatus status;
    private final Transaction transaction;
    private final Map<Object, RowLock> lockedRows = new HashMap<>();
    private final Set<Object> fencedRows = new HashSet<>();
    private final List<Runnable> checks = new ArrayList<>();
    private int openSavepoints;

    private record RowLock(Connection connection, int openSavepoints) {}

    /**
     * A transaction that has locked a row.
     *
     * @param nestedSince whether it is inside a savepoint that came after that, so that an error would leave the row locked
     */
    public record Keeper(Connection connection, boolean nestedSince) {}

    ManagedTransaction(PlatformTransactionManager manager, DefaultTransactionStatus status, Transaction transaction) {
        this.manager = manager;
        this.status = status;
        this.transaction = transaction;
    }

    /** Those that a write on this thread may be part of, innermost first. */
    public static List<ManagedTransaction> open() {
        return ThreadTransaction.managed(ThreadTransaction::isOpen);
    }

    /** Those of the thread's transactions, suspended ones included, that have locked the row and not yet ended. */
    public static List<Keeper> keeping(Object row) {
        return ThreadTransaction.managed(any -> true).stream()
                .filter(each -> !each.transaction.isSealed())
                .flatMap(each -> Stream.ofNullable(each.lockedRows.get(row))
                        .map(lock -> new Keeper(lock.connection(), each.openSavepoints > lock.openSavepoints())))
                .toList();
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

    public boolean isFencedBy(Object row) {
        return fencedRows.contains(row);
    }

    /**
     * Remembers, until a rollback to an earlier savepoint, that the row was raised for it.
     *
     * @param keeper its connection, or null if the row was raised on another one
     */
    public void fencedBy(Object row, @Nullable Connection keeper) {
        fencedRows.add(row);
        if (keeper != null) {
            lockedRows.put(row, new RowLock(keeper, openSavepoints));
        }
        transaction.savepoints().onUndo(() -> {
            fencedRows.remove(row);
            lockedRows.remove(row);
        });
    }

    /** Comes before the application's callbacks, which may begin another transaction and must not take the rows for kept. */
    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }

    @Override
    public void afterCompletion(int outcome) {
        lockedRows.clear();
    }

    /** The check runs after the application's callbacks. If it throws, the transaction rolls back. */
    public void checkAtCommit(Runnable check) {
        checks.add(check);
    }

    void countSavepoints(int change) {
        openSavepoints += change;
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
