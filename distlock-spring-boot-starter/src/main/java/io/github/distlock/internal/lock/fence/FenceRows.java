package io.github.distlock.internal.lock.fence;

import io.github.distlock.DistlockException;
import io.github.distlock.internal.jdbc.Connections;
import io.github.distlock.internal.jdbc.FenceTable;
import io.github.distlock.internal.jdbc.RowInUseException;
import io.github.distlock.internal.jpa.BoundSession;
import io.github.distlock.internal.jpa.Jpa;
import io.github.distlock.internal.lock.store.LockRequest;
import io.github.distlock.internal.lock.transaction.JdbcManagers;
import io.github.distlock.internal.lock.transaction.ManagedTransaction;
import io.github.distlock.internal.lock.transaction.RaisedRows;
import io.github.distlock.internal.lock.transaction.RaisedRows.Keeper;
import io.github.distlock.internal.lock.transaction.Transaction;
import io.github.distlock.lock.LockLostException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import javax.sql.DataSource;
import org.springframework.dao.DataAccessException;

/** The rows of one handle's keys, and the connection on which each kind of transaction raises them. */
final class FenceRows {
    private final FenceTable table;
    private final List<FenceTable.Row> rows;
    private final LockRequest request;

    /** The handle's writing transactions, as its other threads see them. */
    private final List<Writer> writers = new CopyOnWriteArrayList<>();

    private record Writer(DataSource source, Transaction transaction, Thread thread) {
        boolean isElsewhereOn(DataSource other) {
            return source.equals(other) && !thread.equals(Thread.currentThread()) && !transaction.isSealed();
        }
    }

    FenceRows(FenceTable table, List<FenceTable.Row> rows, LockRequest request) {
        this.table = table;
        this.rows = rows;
        this.request = request;
    }

    void prepare(DataSource source) {
        table.use(source);
    }

    /** A writing transaction keeps the rows until it ends. For a read-only one they must have been raised ahead. */
    void raiseIn(ManagedTransaction transaction, DataSource source) {
        List<FenceTable.Row> wanted = unraisedFor(transaction);
        if (transaction.status().isReadOnly()) {
            wanted.forEach(row -> transaction.rows().add(row, null));
            return;
        }
        Connection connection = JdbcManagers.connectionOf(transaction);
        Set<FenceTable.Row> kept = Set.copyOf(raiseOn(connection, wanted));
        wanted.forEach(row -> transaction.rows().add(row, kept.contains(row) ? connection : null));
        writers.removeIf(writer -> writer.transaction().isSealed());
        writers.add(new Writer(source, transaction.transaction(), Thread.currentThread()));
    }

    /** For a transaction that was open before the call, and is left as it was if this fails. */
    void raiseJoining(ManagedTransaction transaction, DataSource source) {
        if (unraisedFor(transaction).isEmpty()) {
            raiseIn(transaction, source);
            return;
        }
        Connection connection = JdbcManagers.connectionOf(transaction);
        if (Connections.keepsSnapshot(connection)) {
            throw new DistlockException(request.method() + " cannot take a fenced lock on " + request.describe()
                    + " inside an open transaction with repeatable read or stricter isolation, whose snapshot may be older than"
                    + " the lock. Take the lock outside it, use REQUIRES_NEW, or use read committed");
        }
        if (transaction.status().isReadOnly()) {
            raiseAhead(source);
            raiseIn(transaction, source);
        } else {
            prepare(source);
            Connections.undoable(connection, () -> raiseIn(transaction, source), transaction::doom);
        }
    }

    /** For a reader. It waits for the older holders' transactions, and none can begin once this has committed. */
    void raiseAhead(DataSource source) {
        if (writers.stream().anyMatch(writer -> writer.isElsewhereOn(source))) {
            // That one has done the waiting, and may now be waiting for this reader.
            return;
        }
        prepare(source);
        Consumer<Connection> raise = connection -> raiseOn(connection, rows);
        BoundSession session = Jpa.sessions().get(source);
        if (session == null || session.isInTransaction()) {
            Connections.apart(source, raise);
        } else {
            // With open-in-view the request may have a connection already, and the pool no second one.
            session.lendConnection(connection -> Connections.commit(connection, raise));
        }
    }

    private List<FenceTable.Row> unraisedFor(ManagedTransaction transaction) {
        return rows.stream().filter(row -> !transaction.rows().has(row)).toList();
    }

    /** Gives the rows that it has raised. It leaves out those that an outer transaction keeps, which it would wait for in vain. */
    private List<FenceTable.Row> raiseOn(Connection connection, List<FenceTable.Row> wanted) {
        Map<Keeper, List<FenceTable.Row>> outer = new HashMap<>();
        for (FenceTable.Row row : wanted) {
            RaisedRows.keepersOf(row)
                    .forEach(keeper -> outer.computeIfAbsent(keeper, absent -> new ArrayList<>())
                            .add(row));
        }
        List<FenceTable.Row> own = new ArrayList<>(wanted);
        outer.forEach((keeper, kept) -> {
            if (stillKeeps(keeper, kept, connection)) {
                own.removeAll(kept);
            }
        });
        if (!table.raise(connection, own, request.waitTime())) {
            throw new LockLostException(
                    "The lock on " + request.describe()
                            + " was lost: a later holder has raised its row in the database. If the store's tokens have gone"
                            + " back, as when it is rebuilt, delete its rows from the fence table",
                    null);
        }
        return own;
    }

    /** A database frees a transaction's rows when it aborts that, which Spring only learns later. */
    private boolean stillKeeps(Keeper keeper, List<FenceTable.Row> kept, Connection connection) {
        try {
            return Connections.areAlike(keeper.connection(), connection) && table.raise(keeper.connection(), kept, 0);
        } catch (DataAccessException e) {
            // MySQL's driver takes no statement while it streams a result, and PostgreSQL none after an error.
            String state = e.getCause() instanceof SQLException cause ? cause.getSQLState() : "";
            return "S1000".equals(state) || ("25P02".equals(state) && keeper.nestedSince());
        } catch (RowInUseException another) {
            return false;
        }
    }
}
