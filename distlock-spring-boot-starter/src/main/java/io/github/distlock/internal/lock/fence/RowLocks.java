package io.github.distlock.internal.lock.fence;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.github.distlock.internal.transaction.SqlTransaction;
import io.github.distlock.internal.transaction.ThreadTransactions;
import io.github.distlock.internal.transaction.Transaction;
import io.github.distlock.internal.transaction.TransactionHook;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.springframework.core.task.SimpleAsyncTaskExecutor;

/** The fence rows that have been raised for a transaction and for those inside it, and which of them each keeps locked itself. */
final class RowLocks {
    private final Map<FenceTable.Row, List<Raise>> raises = new HashMap<>();

    /** @param locked false if it was raised on another connection */
    private record Raise(SqlTransaction part, boolean locked, int openSavepoints) {}

    /**
     * A transaction that has locked a row.
     *
     * @param nestedSince whether it is inside a savepoint that came after that, so that an error would leave the row locked
     */
    record Keeper(SqlTransaction part, boolean nestedSince) {}

    /** The rows of a transaction that inner ones have relied on. */
    private record Relied(Set<FenceTable.Row> rows) {}

    static RowLocks of(Transaction transaction) {
        return transaction.shared().get(RowLocks.class, RowLocks::new);
    }

    static RowLocks ofThread() {
        return ThreadTransactions.innermost().map(RowLocks::of).orElseGet(RowLocks::new);
    }

    /** The transactions, suspended ones included, that have locked the row and not yet ended. */
    synchronized List<Keeper> keepersOf(FenceTable.Row row) {
        return raises.getOrDefault(row, List.of()).stream()
                .filter(raise -> raise.locked() && raise.part().transaction().isActive())
                .map(raise ->
                        new Keeper(raise.part(), raise.part().transaction().openSavepoints() > raise.openSavepoints()))
                .toList();
    }

    synchronized List<FenceTable.Row> unraised(SqlTransaction part, List<FenceTable.Row> rows) {
        return rows.stream()
                .filter(row -> raises.getOrDefault(row, List.of()).stream()
                        .noneMatch(raise -> raise.part().equals(part)))
                .toList();
    }

    /**
     * Remembers the rows until the transaction ends, or is rolled back to an earlier savepoint.
     *
     * @param own those of them that were raised on the transaction's own connection
     */
    void add(SqlTransaction part, List<FenceTable.Row> rows, Set<FenceTable.Row> own) {
        boolean follows = part.transaction().register(new TransactionHook() {
            @Override
            public void savepointUndone() {
                remove(part, rows);
            }

            @Override
            public CompletableFuture<?> afterCompletion(Transaction transaction, boolean committed) {
                remove(part, rows);
                return completedFuture(true);
            }
        });
        synchronized (this) {
            for (FenceTable.Row row : follows ? rows : List.<FenceTable.Row>of()) {
                raises.computeIfAbsent(row, absent -> new ArrayList<>(1))
                        .add(new Raise(
                                part, own.contains(row), part.transaction().openSavepoints()));
            }
        }
    }

    /** Runs the step, which may block, if the keeper of the rows rolls back. Each row gets one, however often it is asked for. */
    synchronized void ifRolledBack(
            SqlTransaction keeper, List<FenceTable.Row> rows, Consumer<List<FenceTable.Row>> step) {
        Set<FenceTable.Row> known = keeper.transaction()
                .attributes()
                .get(Relied.class, () -> new Relied(new HashSet<>()))
                .rows();
        List<FenceTable.Row> added = rows.stream().filter(known::add).toList();
        if (added.isEmpty()) {
            return;
        }
        keeper.transaction().register(new TransactionHook() {
            @Override
            public CompletableFuture<?> afterCompletion(Transaction transaction, boolean committed) {
                Executor where =
                        transaction.kind() == Transaction.Kind.THREAD ? Runnable::run : new SimpleAsyncTaskExecutor();
                return committed ? completedFuture(true) : CompletableFuture.runAsync(() -> step.accept(added), where);
            }
        });
    }

    private synchronized void remove(SqlTransaction part, List<FenceTable.Row> rows) {
        rows.forEach(row -> raises.computeIfPresent(row, (same, known) -> {
            known.removeIf(raise -> raise.part().equals(part));
            return known.isEmpty() ? null : known;
        }));
    }
}
