package io.github.distlock.internal.idempotency;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.github.distlock.DistlockException;
import io.github.distlock.idempotency.IdempotencyOptions;
import io.github.distlock.internal.database.Database;
import io.github.distlock.internal.database.Link;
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

    private volatile @Nullable Transaction holder;

    // These lead to their tables from any thread.
    private volatile @Nullable Database claimedIn;
    private volatile @Nullable Database lookedIn;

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

    /** Whether the body has led its transaction to another database than the one where a repeat will look. */
    boolean isElsewhere() {
        Database looked = lookedIn;
        return looked != null && claimedIn != null && !looked.equals(claimedIn);
    }

    /** Whether it is there once that transaction has committed. */
    boolean outlasts(Transaction committing) {
        return state == State.COMMITTED || isOpenIn(committing);
    }

    boolean knowsItsDatabase() {
        return claimedIn != null || lookedIn != null;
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
                    lookedIn = database.pinnedTo(link);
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

            holder = transaction.transaction();
            claimedIn = transaction.database().target().pinnedTo(transaction.link());
            Fate.follow(transaction.transaction(), fate -> {
                if (isOpenIn(transaction.transaction())) {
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
     * @param goesOn whether the transaction is a caller's
     */
    void completeIn(SqlTransaction own, @Nullable StoredResult result, boolean goesOn) {
        own.beforeNextStatement(() -> store.use(own, options, link -> {
            if (result == null) {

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

    /** Writes the result in a transaction of its own, where the row was claimed and where a repeat will look for it. */
    void save(StoredResult result) {
        Database claimed = claimedIn;
        if (claimed != null && (state != State.COMMITTED || result.isKept())) {
            store.connect(
                    claimed,
                    options,
                    link -> (state == State.COMMITTED && table.complete(link, claim, result)) || insert(link, result));
        }
        Database looked = lookedIn == null && claimed == null
                ? store.databaseFor(null).orElseThrow(() -> new DistlockException("no database was chosen for it"))
                : lookedIn;
        if (looked != null && !looked.equals(claimed)) {
            store.connect(looked, options, link -> insert(link, result));
        }
    }

    void withdrawIfCommitted() {
        if (state == State.COMMITTED) {
            store.connect(requireNonNull(claimedIn), options, link -> table.withdraw(link, claim));
        }
    }

    /** The application may swallow an error at which the database has rolled back, and the commit would not tell. */
    void checkAtCommit(SqlTransaction own) {
        own.transaction().register(new TransactionHook() {
            @Override
            public void beforeCommit(Transaction transaction) {
                require(!isOpenIn(transaction) || table.isClaimed(own.link(), claim));
            }
        });
    }

    private boolean isOpenIn(Transaction transaction) {
        return state == State.OPEN && holder == transaction;
    }

    private boolean insert(Link link, StoredResult result) {
        return table.claim(link, claim).isEmpty() && table.complete(link, claim, result);
    }

    private void require(boolean there) {
        if (!there) {
            throw new DistlockException(
                    "The database has rolled back the transaction of " + claim.request() + ", so it cannot commit");
        }
    }
}
