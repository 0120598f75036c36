package io.github.distlock.internal.idempotency;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.github.distlock.DistlockException;
import io.github.distlock.idempotency.IdempotencyOptions;
import io.github.distlock.internal.database.Database;
import io.github.distlock.internal.idempotency.result.StoredResult;
import io.github.distlock.internal.transaction.Fate;
import io.github.distlock.internal.transaction.SqlTransaction;
import io.github.distlock.internal.transaction.Transaction;
import io.github.distlock.internal.transaction.TransactionHook;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One attempt's row: which transaction has it, and in which database. */
final class RecordRow {
    private final JdbcStore store;
    private final RecordTable table;
    private final RecordTable.Claim claim;
    private final IdempotencyOptions options;

    private volatile State state = State.NEW;
    private volatile boolean withdrawn;

    /** Where the row is, or would be looked for. It leads there from any thread. */
    private volatile @Nullable Database home;

    private enum State {
        NEW,
        /** In a transaction that has not ended. */
        OPEN,
        COMMITTED,
        /** Its transaction has rolled back, or may have. */
        GONE
    }

    RecordRow(JdbcStore store, RecordTable.Claim claim) {
        this.store = store;
        this.table = store.table();
        this.claim = claim;
        this.options = claim.request().options();
    }

    boolean isOpen() {
        return state == State.OPEN;
    }

    boolean wasClaimed() {
        return state != State.NEW;
    }

    /**
     * Reads an earlier call's row on a connection of its own.
     *
     * @param unused a transaction that has not chosen its connection yet, if there is one
     */
    Optional<RecordTable.Row> lookUp(@Nullable SqlTransaction unused) {
        if (state == State.COMMITTED) {
            return Optional.empty();
        }
        return store.databaseFor(unused)
                .flatMap(database -> store.connect(database, options, link -> {
                    home = database.pinnedTo(link);
                    return table.findCommitted(link, claim);
                }));
    }

    /** Inserts the row unless the attempt has it already, or gives that of an earlier call. */
    Optional<RecordTable.Row> claimIn(SqlTransaction transaction) {
        if (state == State.OPEN || state == State.COMMITTED) {
            return Optional.empty();
        }
        Optional<RecordTable.Row> earlier = store.use(transaction, options, link -> table.claim(link, claim));
        if (earlier.isEmpty()) {
            state = State.OPEN;
            withdrawn = false;
            home = transaction.database().pinnedTo(transaction.link());
            Fate.follow(transaction.transaction(), fate -> {
                if (!withdrawn) {
                    state = fate == Fate.COMMITTED ? State.COMMITTED : State.GONE;
                }
                return completedFuture(true);
            });
        }
        return earlier;
    }

    /**
     * Adds the result in the transaction that has claimed the row.
     *
     * @param result null to take the row back
     * @param goesOn whether the transaction is a caller's, which may swallow an error at which the database rolls back
     */
    void completeIn(SqlTransaction own, @Nullable StoredResult result, boolean goesOn) {
        own.beforeNextStatement(() -> store.use(own, options, link -> {
            if (result == null) {
                withdrawn = true;
                state = State.GONE;
                return table.withdraw(link, claim);
            }
            require(table.complete(link, claim, result));
            return true;
        }));
        if (goesOn) {
            checkAtCommit(own);
        }
    }

    /** Spring may commit after an exception, but if that was the database's, there may be nothing left to commit. */
    boolean survives(SqlTransaction own, boolean goesOn) {
        try {
            if (state == State.OPEN && !table.isClaimed(own.link(), claim)) {
                own.setRollbackOnly();
                return false;
            }
        } catch (RuntimeException aborted) {
            return false;
        }
        if (goesOn) {
            checkAtCommit(own);
        }
        return true;
    }

    /** Writes the result in a transaction of its own. */
    void save(StoredResult result) {
        if (state == State.COMMITTED && !result.isKept()) {
            return;
        }
        Database database = Optional.ofNullable(home)
                .or(() -> store.databaseFor(null))
                .orElseThrow(() -> new DistlockException("no database was chosen for it"));
        store.connect(
                database,
                options,
                link -> (state == State.COMMITTED && table.complete(link, claim, result))
                        || (table.claim(link, claim).isEmpty() && table.complete(link, claim, result)));
    }

    void withdrawIfCommitted() {
        if (state == State.COMMITTED) {
            store.connect(requireNonNull(home), options, link -> table.withdraw(link, claim));
        }
    }

    private void checkAtCommit(SqlTransaction own) {
        own.transaction().register(new TransactionHook() {
            @Override
            public void beforeCommit(Transaction transaction) {
                require(state != State.OPEN || table.isClaimed(own.link(), claim));
            }
        });
    }

    private void require(boolean there) {
        if (!there) {
            throw new DistlockException(
                    "The database has rolled back the transaction of " + claim.request() + ", so it cannot commit");
        }
    }
}
