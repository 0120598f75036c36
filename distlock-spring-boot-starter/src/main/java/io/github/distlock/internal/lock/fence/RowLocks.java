package io.github.distlock.internal.lock.fence;

import io.github.distlock.internal.transaction.JdbcTransaction;
import io.github.distlock.internal.transaction.TransactionHook;
import java.sql.Connection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** The fence rows that have been raised for one transaction, and which of them it keeps locked itself. */
final class RowLocks {
    private final JdbcTransaction transaction;
    private final Set<FenceTable.Row> raised = new HashSet<>();

    private final Map<FenceTable.Row, RowLock> locked = new HashMap<>();

    private record RowLock(Connection connection, int openSavepoints) {}

    /**
     * A transaction that has locked a row.
     *
     * @param nestedSince whether it is inside a savepoint that came after that, so that an error would leave the row locked
     */
    record Keeper(Connection connection, boolean nestedSince) {}

    private RowLocks(JdbcTransaction transaction) {
        this.transaction = transaction;
    }

    static RowLocks of(JdbcTransaction transaction) {
        return transaction.transaction().attributes().get(RowLocks.class, () -> new RowLocks(transaction));
    }

    /** Those of the thread's transactions, suspended ones included, that have locked the row and not yet ended. */
    static List<Keeper> keepersOf(FenceTable.Row row) {
        return JdbcTransaction.active().stream()
                .flatMap(each -> Stream.ofNullable(of(each).locked.get(row))
                        .map(lock -> new Keeper(
                                lock.connection(), each.transaction().openSavepoints() > lock.openSavepoints())))
                .toList();
    }

    boolean has(FenceTable.Row row) {
        return raised.contains(row);
    }

    /**
     * Remembers the rows until a rollback to an earlier savepoint.
     *
     * @param own those of them that were raised on the transaction's own connection
     */
    void add(List<FenceTable.Row> rows, List<FenceTable.Row> own) {
        if (!raised.addAll(rows)) {
            return;
        }
        own.forEach(row -> locked.put(
                row,
                new RowLock(transaction.connection(), transaction.transaction().openSavepoints())));
        transaction.transaction().register(new TransactionHook() {
            @Override
            public void savepointUndone() {
                rows.forEach(raised::remove);
                rows.forEach(locked::remove);
            }
        });
    }
}
