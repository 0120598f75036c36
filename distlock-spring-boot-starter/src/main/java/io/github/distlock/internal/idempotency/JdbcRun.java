package io.github.distlock.internal.idempotency;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.github.distlock.internal.idempotency.result.StoredResult;
import io.github.distlock.internal.transaction.Fate;
import io.github.distlock.internal.transaction.SqlTransaction;
import io.github.distlock.internal.transaction.Transaction;
import io.github.distlock.internal.transaction.TransactionHook;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A run whose record is a row. The row goes into the transaction that is open around the body, or else into the first that the body
 * begins for its work. What no transaction has brought into the table is {@linkplain #save saved} afterwards.
 *
 * <p>Invariant: the row is inserted before a transaction's work, so that cannot commit without it.
 */
final class JdbcRun extends Run {

    private final Request request;
    private final JdbcStore store;
    private volatile @Nullable RecordRow row;

    /** The record of an earlier call, if the table has one. */
    private volatile RecordTable.@Nullable Row earlier;

    /** Whether the call has been answered from that record, while its own claim may still wait for a first statement. */
    private volatile boolean replayed;

    /** Whether the transaction around the body has had the row and its result, and so leaves nothing to be saved. */
    private volatile boolean enclosed;

    /** What the body itself has returned. A repeat from the table passes the other advice again, so the row must have this. */
    private volatile @Nullable Outcome ofBody;

    JdbcRun(Request request, Work work, List<Transaction> callers, JdbcStore store) {
        super(request, work, callers);
        this.request = request;
        this.store = store;
    }

    @Override
    boolean hasTable() {
        return true;
    }

    @Override
    @Nullable
    Object call(Claim given) {
        row = new RecordRow(store, new RecordTable.Claim(request, given.token()));
        return super.call(given);
    }

    @Override
    @Nullable
    Object around(Supplier<@Nullable Object> body) {
        return store.givesTransaction()
                ? store.inTransaction(request.options(), own -> pass(Optional.of(own), body))
                : super.around(body);
    }

    @Override
    void returned(@Nullable Object result) {
        Outcome recorded = given();
        if (earlier == null && !enclosed && (ofBody == null || recorded == null)) {
            super.returned(result);
        } else if (recorded != null
                && recorded.stored().isWhole()
                && (earlier != null || verdict() == Pass.Verdict.ALL)) {
            // Other advice may have changed the result since, and a repeat from Redis does not pass it.
            setGiven(Outcome.of(recorded.request(), result));
        }
    }

    @Override
    @Nullable
    Transaction transaction() {
        return earlier == null ? super.transaction() : null;
    }

    @Override
    @Nullable
    Outcome outcome() {
        return earlier == null ? super.outcome() : given();
    }

    @Override
    boolean tableKnows() {
        return row().wasClaimed();
    }

    @Override
    boolean isRecordedWith(Transaction committing) {
        return earlier != null || row().outlasts(committing);
    }

    @Override
    void save(@Nullable Outcome last) {
        boolean agrees = last == null ? verdict() != Pass.Verdict.PART : verdict() == Pass.Verdict.ALL;
        if (earlier != null || (enclosed && agrees && !row().isElsewhere())) {
            return;
        }
        if (last == null) {
            row().withdrawIfCommitted();
        } else {
            row().save((last.returned() ? requireNonNullElse(ofBody, last) : last).stored());
        }
    }

    @Override
    boolean savesFromAnyThread() {
        return row().knowsItsDatabase();
    }

    @Override
    @Nullable
    Object runBody(Pass pass, Supplier<@Nullable Object> body) {
        earlier = null;
        replayed = false;
        enclosed = false;
        ofBody = null;
        SqlTransaction own = pass.sql().orElse(null);
        try {
            if (own != null) {
                claimIn(own);
            }
            if (!row().isOpen()) {
                row().lookUp(own).ifPresent(this::giveWay);
            }
            Object result =
                    own == null ? super.runBody(pass, () -> claiming(pass).during(body)) : runIn(own, pass, body);
            if (earlier == null) {
                if (own == null) {
                    encode();
                }
                return result;
            }
        } catch (Throwable failure) {
            if (earlier == null) {
                throw failure;
            }
        }
        replayed = true;
        return replay(requireNonNull(earlier));
    }

    private TransactionHook claiming(Pass pass) {
        return new TransactionHook() {
            @Override
            public void afterConnect(SqlTransaction begun) {
                if (begun.transaction().kind() == Transaction.Kind.THREAD && pass.isWork(begun.transaction())) {
                    claimIn(begun);
                    row().checkAtCommit(begun);
                }
            }
        };
    }

    private void claimIn(SqlTransaction transaction) {
        transaction.beforeNextStatement(() -> {
            if (!replayed) {
                row().claimIn(transaction).ifPresent(this::giveWay);
            }
        });
    }

    /** The exception keeps a transaction that the body has begun from going on. */
    private void giveWay(RecordTable.Row found) {
        earlier = found;
        setGiven(null);
        throw Request.inProgress(request.options());
    }

    private @Nullable Object runIn(SqlTransaction own, Pass pass, Supplier<@Nullable Object> body) {
        enclosed = true;
        Object result;
        try {
            result = super.runBody(pass, body);
            if (!own.transaction().isActive()) {
                // The body has ended it.
                enclosed = false;
                return result;
            }
            if (store.transactions().isRollingBack(own)) {
                return result;
            }
            if (!isCallers(own.transaction())) {
                // The caller will see what the commit's flush sets, such as a version, so a repeat must too.
                own.flush();
            }
        } catch (Throwable failure) {
            setGiven(Outcome.none(request));
            if (earlier == null && !row().survives(own, isCallers(own.transaction()))) {
                pass.ended(Fate.ROLLED_BACK);
            }
            throw failure;
        }
        encode();
        Outcome kept = outcome();
        if (kept != null && !kept.returned() && !isCallers(own.transaction())) {
            store.transactions().rollBackIfGiven(own);
        }
        row().completeIn(own, kept == null ? null : kept.stored(), isCallers(own.transaction()));
        return result;
    }

    private void encode() {
        Outcome raw = given();
        if (raw != null && raw.isPending() && verdict() == Pass.Verdict.ALL) {
            keep(raw.result());
            ofBody = given();
        }
    }

    /** Redis gets the record back, for the time that it has left. */
    private @Nullable Object replay(RecordTable.Row found) {
        StoredResult stored = new StoredResult(found.json(), found.fields());
        boolean same = found.fingerprint().equals(request.fingerprint().digest());
        setGiven(same ? Outcome.found(request.withTtl(Duration.ofMillis(found.millisLeft())), stored) : null);
        request.checkSameAs(found.fingerprint(), "");
        return request.decode(stored);
    }

    private RecordRow row() {
        return requireNonNull(row);
    }
}
