package io.github.distlock.internal.lock.fence;

import io.github.distlock.DistlockException;
import io.github.distlock.internal.jdbc.JdbcConnections;
import io.github.distlock.internal.jdbc.RowInUseException;
import io.github.distlock.internal.jpa.HibernateSession;
import io.github.distlock.internal.lock.engine.DefaultLockHandle;
import io.github.distlock.internal.lock.fence.RowLocks.Keeper;
import io.github.distlock.internal.lock.store.LockRequest;
import io.github.distlock.internal.transaction.JdbcTransaction;
import io.github.distlock.internal.transaction.Transaction;
import io.github.distlock.lock.LockLostException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import javax.sql.DataSource;
import org.springframework.dao.DataAccessException;

/** Raises the rows of one handle's keys to its tokens, on the connection that each kind of transaction needs. */
final class TokenWriter {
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

    TokenWriter(FenceTable table, DefaultLockHandle handle) {
        this.table = table;
        this.rows = handle.holders().stream()
                .map(holder ->
                        FenceTable.Row.of(holder.id().store(), holder.id().storedName(), holder.token()))
                .toList();
        this.request = handle.request();
    }

    void prepare(DataSource source) {
        table.use(source);
    }

    /** A writing transaction keeps the rows until it ends. For a read-only one they must have been raised ahead. */
    void raiseIn(JdbcTransaction transaction) {
        List<FenceTable.Row> wanted = unraisedFor(transaction);
        if (transaction.transaction().isReadOnly()) {
            RowLocks.of(transaction).add(wanted, List.of());
            return;
        }
        Connection connection = transaction.connection();
        RowLocks.of(transaction).add(wanted, raiseOn(connection, wanted));
        writers.removeIf(writer -> writer.transaction().isSealed());
        writers.add(new Writer(transaction.source(), transaction.transaction(), Thread.currentThread()));
    }

    /** For a transaction that was open before the call, and is left as it was if this fails. */
    void raiseJoining(JdbcTransaction transaction) {
        if (unraisedFor(transaction).isEmpty()) {
            raiseIn(transaction);
            return;
        }
        Connection connection = transaction.connection();
        if (JdbcConnections.keepsSnapshot(connection)) {
            throw new DistlockException(request.method() + " cannot take a fenced lock on " + request.describe()
                    + " inside an open transaction with repeatable read or stricter isolation, whose snapshot may be older than"
                    + " the lock. Take the lock outside it, use REQUIRES_NEW, or use read committed");
        }
        if (transaction.transaction().isReadOnly()) {
            raiseAhead(transaction.source());
            raiseIn(transaction);
        } else {
            prepare(transaction.source());
            JdbcConnections.undoable(connection, () -> raiseIn(transaction), transaction::setRollbackOnly);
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
        HibernateSession session = HibernateSession.bound().get(source);
        if (session == null || session.isInTransaction()) {
            JdbcConnections.apart(source, raise);
        } else {
            // With open-in-view the request may have a connection already, and the pool no second one.
            session.lendConnection(connection -> JdbcConnections.commit(connection, raise));
        }
    }

    private List<FenceTable.Row> unraisedFor(JdbcTransaction transaction) {
        RowLocks raised = RowLocks.of(transaction);
        return rows.stream().filter(row -> !raised.has(row)).toList();
    }

    /** Gives the rows that it has raised. It leaves out those that an outer transaction keeps, which it would wait for in vain. */
    private List<FenceTable.Row> raiseOn(Connection connection, List<FenceTable.Row> wanted) {
        Map<Keeper, List<FenceTable.Row>> outer = new HashMap<>();
        for (FenceTable.Row row : wanted) {
            RowLocks.keepersOf(row)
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
            return JdbcConnections.areAlike(keeper.connection(), connection)
                    && table.raise(keeper.connection(), kept, 0);
        } catch (DataAccessException e) {
            // MySQL's driver takes no statement while it streams a result, and PostgreSQL none after an error.
            String state = e.getCause() instanceof SQLException cause ? cause.getSQLState() : "";
            return "S1000".equals(state) || ("25P02".equals(state) && keeper.nestedSince());
        } catch (RowInUseException another) {
            return false;
        }
    }
}
