package io.github.distlock.internal.lock.transaction;

import java.sql.Connection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.support.TransactionSynchronization;

/** The fence rows that have been raised for one transaction, and which of them it keeps locked itself. */
public final class RaisedRows implements TransactionSynchronization {
    private final Transaction transaction;
    private final Set<Object> raised = new HashSet<>();
    private final Map<Object, RowLock> locked = new HashMap<>();
    private int openSavepoints;

    private record RowLock(Connection connection, int openSavepoints) {}

    /**
     * A transaction that has locked a row.
     *
     * @param nestedSince whether it is inside a savepoint that came after that, so that an error would leave the row locked
     */
    public record Keeper(Connection connection, boolean nestedSince) {}

    RaisedRows(Transaction transaction) {
        this.transaction = transaction;
    }

    /** Those of the thread's transactions, suspended ones included, that have locked the row and not yet ended. */
    public static List<Keeper> keepersOf(Object row) {
        return ThreadTransaction.managed(any -> true).stream()
                .flatMap(each -> each.rows().asKeeperOf(row))
                .toList();
    }

    public boolean has(Object row) {
        return raised.contains(row);
    }

    /**
     * Remembers the row until a rollback to an earlier savepoint.
     *
     * @param own the transaction's connection, or null if the row was raised on another one
     */
    public void add(Object row, @Nullable Connection own) {
        raised.add(row);
        if (own != null) {
            locked.put(row, new RowLock(own, openSavepoints));
        }
        transaction.savepoints().onUndo(() -> {
            raised.remove(row);
            locked.remove(row);
        });
    }

    /** Comes before the application's callbacks, which may begin another transaction and must not take the rows for kept. */
    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }

    @Override
    public void afterCompletion(int outcome) {
        locked.clear();
    }

    void countSavepoints(int change) {
        openSavepoints += change;
    }

    private Stream<Keeper> asKeeperOf(Object row) {
        return Stream.ofNullable(transaction.isSealed() ? null : locked.get(row))
                .map(lock -> new Keeper(lock.connection(), openSavepoints > lock.openSavepoints()));
    }
}
