package io.github.distlock.internal.idempotency;

import io.github.distlock.DistlockException;
import io.github.distlock.internal.database.Link;
import io.github.distlock.internal.idempotency.result.StoredResult;
import io.github.distlock.internal.transaction.JdbcTransaction;
import io.github.distlock.internal.transaction.Participation;
import io.github.distlock.internal.transaction.Transaction;
import io.github.distlock.internal.transaction.TransactionHook;
import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A run whose record is a row in the transaction of the method's own writes.
 *
 * <p>Invariant: the row is inserted before the body runs, so the transaction cannot commit without it. Once the table has been
 * asked, Redis gets an outcome only from a row that has committed.
 */
final class JdbcRun extends Run {
    private final Request request;
    private final Work work;
    private final RecordTable table;
    private final JdbcStore store;
    private final List<Transaction> callers =
            JdbcTransaction.open().stream().map(JdbcTransaction::transaction).toList();

    // Advice between our outer and inner advice may move the body to another thread.
    private volatile boolean reachedTable;

    /** Null if the outcome is that of an earlier call. */
    private volatile @Nullable Transaction claimedIn;

    JdbcRun(Request request, Work work, JdbcStore store) {
        super(request, work);
        this.request = request;
        this.work = work;
        this.table = store.table();
        this.store = store;
    }

    @Override
    @Nullable
    Object call(long fencingToken) {
        RecordTable.Claim claim = new RecordTable.Claim(request, fencingToken);
        Object result =
                work.body().apply(body -> store.inTransaction(request.options(), own -> record(claim, own, body)));
        Outcome recorded = outcome();
        if (recorded != null && recorded.stored().isKept()) {
            // Other advice may have changed the result since, and a repeat from Redis does not pass it.
            setOutcome(Outcome.of(recorded.request(), result));
        } else if (!reachedTable && keep(result) != null) {
            store.warn(
                    "returned without reaching its body, so only Redis has its record. Other advice has answered for it.");
        }
        return result;
    }

    @Override
    Participation participation() {
        return reachedTable ? new Participation(Participation.Kind.JOINS, claimedIn) : work.participation();
    }

    /** Advice that retries comes here again, in a new transaction or in the one that has the claim already. */
    private @Nullable Object record(RecordTable.Claim claim, JdbcTransaction own, Supplier<@Nullable Object> body) {
        reachedTable = true;
        Link link = own.link();
        if (outcome() == null || claimedIn != own.transaction()) {
            setOutcome(null);
            claimedIn = null;
            RecordTable.Row earlier = JdbcStore.orRollBack(
                            own,
                            request.options(),
                            () -> store.use(own, request.options(), () -> table.claim(link, claim)))
                    .orElse(null);
            if (earlier != null) {
                return replay(earlier);
            }
            follow(claim, own, link);
        }
        Object result;
        try {
            result = body.get();
            setOutcome(Outcome.notEncoded(request, result));
            if (store.transactions().isRollingBack(own)) {
                return result;
            }
            if (!callers.contains(own.transaction())) {
                // The caller will see what the commit's flush sets, such as a version, so a repeat must too.
                own.flush();
            }
        } catch (Throwable failure) {
            setOutcome(keepsMarker(claim, own, link) ? Outcome.threw(request) : null);
            throw failure;
        }
        Outcome kept = keep(result);
        return JdbcStore.orRollBack(own, request.options(), () -> {
            if (kept == null) {
                table.withdraw(link, claim);
            } else {
                requireClaim(table.complete(
                        link, claim, kept.stored().json(), kept.stored().fields()));
            }
            return result;
        });
    }

    private void follow(RecordTable.Claim claim, JdbcTransaction own, Link link) {
        claimedIn = own.transaction();
        own.transaction().register(new TransactionHook() {
            @Override
            public void savepointUndone() {
                setOutcome(null);
            }

            /** The caller may swallow an error at which the database has rolled back, and the commit would not tell. */
            @Override
            public void beforeCommit(Transaction transaction) {
                requireClaim(!callers.contains(transaction) || outcome() == null || table.isClaimed(link, claim));
            }
        });
    }

    private void requireClaim(boolean there) {
        if (!there) {
            throw new DistlockException(
                    "The database has rolled back the transaction of " + request + ", so it cannot commit");
        }
    }

    /** Spring may commit after an exception, but if that was the database's, there may be nothing left to commit. */
    private boolean keepsMarker(RecordTable.Claim claim, JdbcTransaction own, Link link) {
        try {
            if (table.complete(link, claim, null, null)) {
                return true;
            }
            own.setRollbackOnly();
            return false;
        } catch (RuntimeException aborted) {
            return false;
        }
    }

    /** Redis gets the record back, for the time that it has left. */
    private @Nullable Object replay(RecordTable.Row row) {
        StoredResult stored = new StoredResult(row.json(), row.fields());
        request.checkSameAs(row.fingerprint(), "");
        if (row.fingerprint().equals(request.fingerprint().digest())) {
            setOutcome(new Outcome(request.withTtl(Duration.ofMillis(row.millisLeft())), false, null, stored));
        }
        return request.decode(stored);
    }
}
