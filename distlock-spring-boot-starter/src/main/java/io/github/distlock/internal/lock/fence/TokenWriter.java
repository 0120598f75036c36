package io.github.distlock.internal.lock.fence;

import io.github.distlock.internal.database.Database;
import io.github.distlock.internal.database.Link;
import io.github.distlock.internal.jdbc.Dialect;
import io.github.distlock.internal.jdbc.RowInUseException;
import io.github.distlock.internal.jdbc.Table;
import io.github.distlock.internal.jpa.HibernateSession;
import io.github.distlock.internal.lock.engine.DefaultLockHandle;
import io.github.distlock.internal.lock.engine.Holder;
import io.github.distlock.internal.lock.fence.RowLocks.Keeper;
import io.github.distlock.internal.lock.store.LockRequest;
import io.github.distlock.internal.transaction.SqlTransaction;
import io.github.distlock.internal.transaction.Transaction;
import io.github.distlock.lock.LockLostException;
import io.github.distlock.lock.StaleSnapshotException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.springframework.core.log.LogAccessor;
import org.springframework.dao.DataAccessException;
import org.springframework.util.function.SingletonSupplier;

/** Raises the rows of one handle's keys to its tokens, on the connection that each kind of transaction needs. */
final class TokenWriter {
    private static final LogAccessor log = new LogAccessor(TokenWriter.class);

    private final FenceTable fence;
    private final Table table;
    private final Supplier<List<FenceTable.Row>> rows;
    private final LockRequest request;

    /** The handle's writing transactions, as its other threads and subscribers see them. */
    private final List<Writer> writers = new CopyOnWriteArrayList<>();

    private boolean metSnapshot;

    private record Writer(Database database, Transaction transaction) {}

    TokenWriter(FenceTable fence, DefaultLockHandle handle) {
        this.fence = fence;
        this.table = fence.table();
        this.request = handle.request();
        // Most locks never see a transaction, and need no digests.
        Collection<Holder> holders = handle.holders();
        this.rows = SingletonSupplier.of(() -> {
            fence.checkLease(request);
            return holders.stream()
                    .map(holder ->
                            FenceTable.Row.of(holder.id().store(), holder.id().storedName(), holder.token()))
                    .toList();
        });
    }

    /** Whether the caller's transaction has turned out to read from a snapshot that the database does not guard by itself. */
    boolean hasMetSnapshot() {
        return metSnapshot;
    }

    /** Whether the transaction is on one database, where it has locked the rows itself. */
    boolean keepsRowsIn(Transaction transaction) {
        return transaction.kind() == Transaction.Kind.THREAD
                && transaction.sql().size() == 1
                && rows.get().stream()
                        .allMatch(row -> RowLocks.of(transaction).keepersOf(row).stream()
                                .anyMatch(keeper -> keeper.part().transaction().equals(transaction)));
    }

    boolean isInUse(Database database) {
        return table.isInUse(database);
    }

    /** For a thread that is about to begin a writing transaction. */
    void prepare(Database database) {
        if (!table.isInUse(database)) {
            connect(database, own -> table.useOwn(database, own, fence.ttl()));
        }
    }

    /**
     * For a thread that is about to read. It waits for the older holders' transactions, and none can begin once this has committed.
     *
     * @param outer those of the transactions around it
     */
    void raiseAhead(Database database, RowLocks outer) {
        if (!isWrittenElsewhere(database, outer)) {
            connect(
                    database,
                    own -> require(table.useOwn(
                            database,
                            own,
                            fence.ttl(),
                            () -> fence.raise(own, notKept(own, rows.get(), outer, false), request.waitTime()))));
        }
    }

    /** For a holder that may have written outside any transaction, which an old snapshot must learn of too. */
    void raiseAfterBareWrites(Database database) {
        if (writers.isEmpty()) {
            quietly(() -> raiseAhead(database, RowLocks.ofThread()));
        }
    }

    /** For a read-only transaction that {@link #raiseAhead} has come before. */
    void noteRaised(SqlTransaction reader) {
        RowLocks.of(reader.transaction()).add(reader, rows.get(), Set.of());
    }

    /**
     * A writing transaction keeps the rows until it ends. For a read-only one they are raised on a second connection.
     *
     * @param joins whether it was open before the call. It is then left as it was if this fails, unless it is stale
     */
    void raiseIn(SqlTransaction part, boolean joins) {
        RowLocks locks = RowLocks.of(part.transaction());
        List<FenceTable.Row> wanted = locks.unraised(part, rows.get());
        if (wanted.isEmpty() || part.link().isPrivate()) {
            return;
        }
        try {
            locks.add(
                    part,
                    wanted,
                    part.transaction().isReadOnly()
                            ? raiseBeside(part, wanted, joins)
                            : raiseWithin(part, wanted, joins));
        } catch (StaleSnapshotException e) {
            part.setRollbackOnly();
            throw e;
        }
    }

    /** Gives the rows that the transaction now keeps locked itself. */
    private Set<FenceTable.Row> raiseWithin(SqlTransaction part, List<FenceTable.Row> wanted, boolean joins) {
        Link link = part.link();
        List<FenceTable.Row> own = notKept(link, wanted, RowLocks.of(part.transaction()), true);
        Runnable raise = () -> raise(link, link, own, joins);
        table.use(part, fence.ttl(), () -> {
            if (joins) {
                link.undoable(raise, part::setRollbackOnly);
            } else {
                raise.run();
            }
            return true;
        });
        writers.removeIf(writer -> writer.transaction().isSealed());
        writers.add(new Writer(part.database(), part.transaction()));
        return Set.copyOf(own);
    }

    /** As {@link #raiseWithin}, for a reader, which keeps none. */
    private Set<FenceTable.Row> raiseBeside(SqlTransaction part, List<FenceTable.Row> wanted, boolean joins) {
        Database database = part.database();
        RowLocks locks = RowLocks.of(part.transaction());
        if (!isWrittenElsewhere(database, locks)) {
            database.connectBeside(
                    part.link(),
                    own -> table.useOwn(database, own, fence.ttl(), () -> {
                        raise(own, part.link(), notKept(own, wanted, locks, false), joins);
                        return true;
                    }));
        }
        return Set.of();
    }

    /** Such a writer has done the waiting, and may now be waiting for this reader. */
    private boolean isWrittenElsewhere(Database database, RowLocks own) {
        return writers.stream()
                .anyMatch(writer -> writer.database().equals(database)
                        && !writer.transaction().isSealed()
                        && !RowLocks.of(writer.transaction()).equals(own));
    }

    /** With open-in-view the request may have a connection already, and the pool no second one. */
    private static void connect(Database database, Consumer<Link> work) {
        HibernateSession.withIdleConnectionTo(database)
                .ifPresentOrElse(session -> session.lendConnection(work), () -> database.connect(work));
    }

    @SuppressWarnings("ReferenceEquality")
    private void raise(Link link, Link reader, List<FenceTable.Row> wanted, boolean joins) {
        boolean compares = joins && maySeeOldRows(reader, link == reader);
        metSnapshot |= compares;
        try {
            require(
                    compares
                            ? fence.raiseUnlessStale(link, reader, wanted, request.waitTime())
                            : fence.raise(link, wanted, request.waitTime()));
        } catch (RowInUseException e) {
            throw joins && e.hasChanged() ? stale() : e;
        }
    }

    private static boolean maySeeOldRows(Link link, boolean writes) {
        return switch (Dialect.of(link)) {
            // It refuses by itself to write a row that has changed since the snapshot.
            case POSTGRESQL -> !writes && link.isolation() > Connection.TRANSACTION_READ_COMMITTED;
            // At its strictest level every read locks, and so gives the newest row.
            case MYSQL -> link.isolation() == Connection.TRANSACTION_REPEATABLE_READ;
            case H2, STANDARD -> link.isolation() > Connection.TRANSACTION_READ_COMMITTED;
        };
    }

    private void require(FenceTable.Result result) {
        if (result == FenceTable.Result.STALE) {
            throw stale();
        } else if (result == FenceTable.Result.OVERTAKEN) {
            throw new LockLostException(
                    "The lock on " + request.describe()
                            + " was lost: a later holder has raised its row in the database. If the store's tokens have gone"
                            + " back, as when it is rebuilt, delete its rows from the fence table",
                    null);
        }
    }

    private StaleSnapshotException stale() {
        return new StaleSnapshotException(
                request.method() + " got the lock on " + request.describe()
                        + " inside a transaction whose snapshot is older than another holder's commit, so it would read stale data. The"
                        + " transaction can only roll back. Put the lock on the outer @Transactional method, or retry that method");
    }

    /** Leaves out the rows that an outer transaction keeps, which the link would wait for in vain. */
    private List<FenceTable.Row> notKept(Link link, List<FenceTable.Row> wanted, RowLocks locks, boolean writes) {
        Map<Keeper, List<FenceTable.Row>> outer = new HashMap<>();
        for (FenceTable.Row row : wanted) {
            locks.keepersOf(row)
                    .forEach(keeper -> outer.computeIfAbsent(keeper, absent -> new ArrayList<>())
                            .add(row));
        }
        List<FenceTable.Row> own = new ArrayList<>(wanted);
        outer.forEach((keeper, kept) -> {
            if (stillKeeps(keeper, kept, link)) {
                own.removeAll(kept);
                if (writes) {
                    RowLocks.of(keeper.part().transaction())
                            .ifRolledBack(keeper.part(), kept, lost -> raiseAgain(keeper.part(), lost));
                }
            }
        });
        return own;
    }

    /** An inner transaction may have committed, and old snapshots must learn of it although the outer one's raise is undone. */
    private void raiseAgain(SqlTransaction ended, List<FenceTable.Row> lost) {
        quietly(() -> ended.connectAfterEnd(link -> fence.raise(link, lost, 0)));
    }

    /** The caller's work is over, and must not be reported as failed. */
    private void quietly(Runnable raise) {
        try {
            raise.run();
        } catch (RuntimeException e) {
            log.warn(e, "The row of " + request.describe() + " could not be raised after its holder's work");
        }
    }

    /** A database frees a transaction's rows when it aborts that, which Spring only learns later. */
    private boolean stillKeeps(Keeper keeper, List<FenceTable.Row> kept, Link link) {
        Link keepers = keeper.part().link();
        try {
            // With R2DBC the statement would queue behind a result that is waiting for the inner transaction.
            return keepers.place().equals(link.place())
                    && (keeper.part().transaction().kind() != Transaction.Kind.THREAD
                            || fence.raise(keepers, kept, 0) == FenceTable.Result.RAISED);
        } catch (RowInUseException e) {
            return e.getCause() instanceof SQLException cause
                    && Dialect.of(link).meansNewTable(cause);
        } catch (DataAccessException e) {
            // MySQL's driver takes no statement while it streams a result, and PostgreSQL none after an error.
            String state = e.getCause() instanceof SQLException cause ? cause.getSQLState() : "";
            return "S1000".equals(state) || ("25P02".equals(state) && keeper.nestedSince());
        }
    }
}
