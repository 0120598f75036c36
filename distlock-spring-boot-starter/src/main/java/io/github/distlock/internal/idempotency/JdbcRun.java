package io.github.distlock.internal.idempotency;

import io.github.distlock.DistlockException;
import io.github.distlock.idempotency.IdempotencyOptions;
import io.github.distlock.internal.idempotency.result.StoredResult;
import io.github.distlock.internal.jdbc.RecordTable;
import io.github.distlock.internal.lock.engine.DefaultLockHandle;
import io.github.distlock.internal.lock.transaction.JdbcManagers;
import io.github.distlock.internal.lock.transaction.ManagedTransaction;
import io.github.distlock.internal.lock.transaction.Participation;
import io.github.distlock.internal.lock.transaction.Scope;
import io.github.distlock.internal.lock.transaction.Transaction;
import io.github.distlock.internal.method.InnermostStep;
import java.sql.Connection;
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
final class JdbcRun implements Run {
    private final Request request;
    private final Work work;
    private final RecordTable table;
    private final RecordTransactions transactions;
    private final List<ManagedTransaction> callers = ManagedTransaction.open();

    private boolean reachedTable;

    /** Null if the outcome is that of an earlier call. */
    private @Nullable Transaction claimedIn;

    private @Nullable Outcome outcome;

    JdbcRun(Request request, Work work, RecordTable table, RecordTransactions transactions) {
        this.request = request;
        this.work = work;
        this.table = table;
        this.transactions = transactions;
    }

    @Override
    public @Nullable Object call(DefaultLockHandle lock) {
        IdempotencyOptions options = request.options();
        RecordTable.Claim claim = new RecordTable.Claim(
                request.record(),
                lock.fencingToken(),
                request.fingerprint().digest(),
                options.getTtl(),
                options.getWaitTime());
        InnermostStep recording = body -> transactions.inOwn(options.getTtl(), own -> record(claim, own, body));
        Object result = Scope.guard(lock, () -> work.body().apply(recording));
        if (outcome != null && outcome.stored().isKept()) {
            // Other advice may have changed the result since, and a repeat that Redis answers does not pass that
            // advice.
            outcome = Outcome.of(outcome.request(), result);
        } else if (!reachedTable && !work.drops(request, result)) {
            transactions.warn(
                    "returned without reaching its body on the caller's thread, so only Redis has its record. Other advice has answered for it, or moved it to another thread.");
            outcome = Outcome.of(request, result);
        }
        return result;
    }

    @Override
    public @Nullable Outcome outcome() {
        return outcome;
    }

    @Override
    public Participation participation() {
        return reachedTable ? new Participation(Participation.Kind.JOINS, claimedIn) : work.participation();
    }

    /** Advice that retries comes here again, in a new transaction or in the one that has the claim already. */
    private @Nullable Object record(RecordTable.Claim claim, ManagedTransaction own, Supplier<@Nullable Object> body) {
        reachedTable = true;
        Connection connection = JdbcManagers.connectionOf(own);
        if (outcome == null || claimedIn != own.transaction()) {
            outcome = null;
            claimedIn = null;
            RecordTable.Row earlier = transactions
                    .orDoom(own, request.options(), () -> table.claim(connection, claim))
                    .orElse(null);
            if (earlier != null) {
                return replay(earlier);
            }
            follow(claim, own, connection);
        }
        Object result;
        try {
            result = body.get();
            outcome = Outcome.notEncoded(request, result);
            if (transactions.isRollingBack(own)) {
                return result;
            }
            if (!callers.contains(own)) {
                // The caller will see what the commit's flush sets, such as a version, so a repeat must too.
                own.status().flush();
            }
        } catch (Throwable failure) {
            outcome = keepsMarker(claim, own, connection) ? Outcome.threw(request) : null;
            throw failure;
        }
        Outcome kept = work.drops(request, result) ? null : Outcome.of(request, result);
        outcome = kept;
        return transactions.orDoom(own, request.options(), () -> {
            if (kept == null) {
                table.withdraw(connection, claim);
            } else {
                requireClaim(table.complete(
                        connection, claim, kept.stored().json(), kept.stored().fields()));
            }
            return result;
        });
    }

    private void follow(RecordTable.Claim claim, ManagedTransaction own, Connection connection) {
        claimedIn = own.transaction();
        claimedIn.savepoints().onUndo(() -> outcome = null);
        if (callers.contains(own)) {
            // The caller may swallow an error at which the database has rolled back, and the commit would not tell.
            own.checkAtCommit(() -> requireClaim(outcome == null || table.isClaimed(connection, claim)));
        }
    }

    private void requireClaim(boolean there) {
        if (!there) {
            throw new DistlockException(
                    "The database has rolled back the transaction of " + request + ", so it cannot commit");
        }
    }

    /** Spring may commit after an exception, but if that was the database's, there may be nothing left to commit. */
    private boolean keepsMarker(RecordTable.Claim claim, ManagedTransaction own, Connection connection) {
        try {
            if (table.complete(connection, claim, null, null)) {
                return true;
            }
            own.doom();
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
            outcome = new Outcome(request.withTtl(Duration.ofMillis(row.millisLeft())), false, null, stored);
        }
        return request.decode(stored);
    }
}
