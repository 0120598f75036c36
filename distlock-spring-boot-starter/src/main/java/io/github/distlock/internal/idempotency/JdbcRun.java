package io.github.distlock.internal.idempotency;

import io.github.distlock.DistlockException;
import io.github.distlock.idempotency.IdempotencyOptions;
import io.github.distlock.internal.idempotency.result.StoredResult;
import io.github.distlock.internal.jdbc.RecordTable;
import io.github.distlock.internal.jdbc.RowInUseException;
import io.github.distlock.internal.lock.engine.DefaultLockHandle;
import io.github.distlock.internal.lock.transaction.JdbcManagers;
import io.github.distlock.internal.lock.transaction.ManagedTransaction;
import io.github.distlock.internal.lock.transaction.Participation;
import io.github.distlock.internal.lock.transaction.Scope;
import io.github.distlock.internal.lock.transaction.Transaction;
import java.sql.Connection;
import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A run whose record is a row in the transaction of the method's own writes.
 *
 * <p>Invariant: the row is inserted before the body runs, so the transaction cannot commit without it. The outcome that goes to
 * Redis is only ever that of a row that has committed.
 */
final class JdbcRun implements Run {
    private final Request request;
    private final Work work;
    private final RecordTable table;
    private final RecordTransactions transactions;

    /** The caller goes on using these after the call, so their flush is not ours to bring forward. */
    private final List<ManagedTransaction> callers = ManagedTransaction.open();

    private @Nullable Transaction recordedIn;
    private @Nullable Outcome outcome;

    JdbcRun(Request request, Work work, RecordTable table, RecordTransactions transactions) {
        this.request = request;
        this.work = work;
        this.table = table;
        this.transactions = transactions;
    }

    @Override
    @SuppressWarnings("ReferenceEquality")
    public @Nullable Object call(DefaultLockHandle lock) {
        IdempotencyOptions options = request.options();
        RecordTable.Claim claim = new RecordTable.Claim(
                request.record(),
                lock.fencingToken(),
                request.fingerprint().digest(),
                options.getTtl(),
                options.getWaitTime());
        Object result = Scope.guard(
                lock,
                () -> work.body().apply(body -> transactions.inOwn(options.getTtl(), own -> record(claim, own, body))));
        // A repeat that Redis answers does not pass the advice that has put another value in its place.
        Outcome recorded = outcome;
        if (recorded != null && recorded.returned() && recorded.result() != result) {
            outcome = Outcome.of(recorded.request(), result);
        }
        return result;
    }

    @Override
    public @Nullable Outcome outcome() {
        return outcome;
    }

    @Override
    public Participation participation() {
        return new Participation(Participation.Kind.JOINS, recordedIn);
    }

    /** Advice that retries may come here again, in another transaction. */
    private @Nullable Object record(RecordTable.Claim claim, ManagedTransaction own, Supplier<@Nullable Object> body) {
        recordedIn = own.transaction();
        outcome = null;
        Connection connection = JdbcManagers.connectionOf(own);
        RecordTable.Row earlier =
                orDoom(own, () -> table.claim(connection, claim)).orElse(null);
        if (earlier != null) {
            return replay(earlier);
        }
        own.transaction().savepoints().onUndo(() -> outcome = null);
        Object result;
        try {
            result = body.get();
            outcome = Outcome.notEncoded(request, result);
            if (transactions.isRollingBack(own)) {
                return result;
            }
            if (!callers.contains(own)) {
                // The caller will see what the flush sets, such as a version, so a repeat must too.
                own.status().flush();
            }
        } catch (Throwable failure) {
            outcome = isStillClaimed(claim, own, connection) ? Outcome.threw(request) : null;
            throw failure;
        }
        outcome = work.drops(request, result) ? null : Outcome.of(request, result);
        return orDoom(own, () -> {
            settleRow(claim, connection);
            return result;
        });
    }

    private void settleRow(RecordTable.Claim claim, Connection connection) {
        if (outcome == null) {
            table.withdraw(connection, claim);
        } else if (!table.complete(
                connection, claim, outcome.stored().json(), outcome.stored().fields())) {
            throw new DistlockException("The database rolled back the transaction of " + request + " while it ran");
        }
    }

    /** Spring may commit after an exception, but if that was the database's, there may be nothing left to commit. */
    private boolean isStillClaimed(RecordTable.Claim claim, ManagedTransaction own, Connection connection) {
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
        Object result = request.decode(stored);
        if (row.fingerprint().equals(request.fingerprint().digest())) {
            outcome = new Outcome(request.withTtl(Duration.ofMillis(row.millisLeft())), true, result, stored);
        }
        return result;
    }

    /** After a failed statement, the database may have rolled back more than Spring knows of. */
    private <T extends @Nullable Object> T orDoom(ManagedTransaction own, Supplier<T> statements) {
        try {
            return statements.get();
        } catch (RuntimeException e) {
            own.doom();
            throw e instanceof RowInUseException ? Request.inProgress(request.options()) : e;
        }
    }
}
