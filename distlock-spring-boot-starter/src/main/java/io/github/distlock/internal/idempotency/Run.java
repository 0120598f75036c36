package io.github.distlock.internal.idempotency;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.github.distlock.internal.transaction.Fate;
import io.github.distlock.internal.transaction.Participation;
import io.github.distlock.internal.transaction.Transaction;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.core.log.LogAccessor;

/**
 * One run of a call's work. It alone decides what is left for the call's repeats. Unless a subclass adds a record, the only one is
 * in Redis, which hears of a commit before it, and gets the result after it.
 *
 * <p>Invariant: it has an outcome if any of the work has committed, unless the call drops its result. That outcome has the result only if
 * none of the work was undone.
 */
class Run {
    private static final LogAccessor log = new LogAccessor(Run.class);

    private final Request request;
    private final Work work;
    private final List<Transaction> callers;

    // Advice between our outer and inner advice may move the body to another thread.
    private volatile @Nullable Pass pass;
    private volatile @Nullable Outcome outcome;
    private volatile boolean commitRefused;
    private volatile boolean announced;
    private volatile @Nullable Claim claim;

    /**
     * What a first call runs.
     *
     * @param body runs it, with the given advice right around the application's own code
     * @param fails asked once the body has returned. If it is true, the result counts as an exception
     * @param drops asked after that. If it is true, the key is free again
     */
    record Work(
            Function<BodyAdvice, @Nullable Object> body,
            Predicate<@Nullable Object> fails,
            Predicate<@Nullable Object> drops,
            Supplier<Optional<Participation>> participation) {}

    /**
     * What a run has of the key's record in Redis.
     *
     * @param inDoubt whether an earlier attempt has lost its lock in a commit. The body must not run then, but a table may have its result
     * @param announceCommit has the record say that this one's work is about to commit
     */
    record Claim(long token, boolean inDoubt, Supplier<CompletableFuture<?>> announceCommit) {}

    /** @param callers the transactions that were open before the call */
    Run(Request request, Work work, List<Transaction> callers) {
        this.request = request;
        this.work = work;
        this.callers = callers;
    }

    /** Whether a database stands behind the record in Redis. */
    boolean hasTable() {
        return false;
    }

    @Nullable
    Object call(Claim given) {
        claim = given;
        Object result;
        try {
            result = work.body().apply(this::enter);
        } catch (Throwable failure) {
            commitRefused = isRefusal(failure);
            Outcome known = outcome;
            if (known != null && known.isPending() && verdict() != Pass.Verdict.NONE) {
                keep(known.result());
            }
            throw failure;
        }
        if (pass == null) {
            // Other advice has answered in place of the body.
            pass = new Pass(work.participation().get(), callers, this::beforeCommit);
        }
        returned(result);
        return result;
    }

    /** The transaction that may still be open, and whose end decides. */
    @Nullable
    Transaction transaction() {
        Pass last = pass;
        return last == null ? null : last.transaction();
    }

    final boolean hasAnnouncedCommit() {
        return announced;
    }

    final void ended(Fate fate) {
        requireNonNull(pass).ended(fate);
    }

    /** Null if it leaves no record of its own. It takes for granted that a {@link #transaction} which is still open will commit. */
    @Nullable
    Outcome outcome() {
        Outcome known = outcome;
        if (known == null || requireNonNull(claim).inDoubt()) {
            return null;
        }
        return switch (verdict()) {
            case ALL -> known;
            case PART -> Outcome.none(request);
            case UNKNOWN -> commitRefused || (tableKnows() && !announced) ? null : Outcome.none(request);
            case NONE -> null;
        };
    }

    /** Makes the table, if there is one, agree with the final outcome. It is safe to repeat. */
    void save(@Nullable Outcome last) {}

    /** False if only the caller's thread leads to its tenant's table. */
    boolean savesFromAnyThread() {
        return true;
    }

    /** Whether the table has the record if and only if its row's transaction has committed. */
    boolean tableKnows() {
        return false;
    }

    /** Whether a repeat will find the record in a table, should the instance die just after this commit. */
    boolean isRecordedWith(Transaction committing) {
        return false;
    }

    /** Runs right around the application's code. */
    @Nullable
    Object around(Supplier<@Nullable Object> body) {
        return pass(work.participation().get(), body);
    }

    @Nullable
    Object runBody(Pass current, Supplier<@Nullable Object> body) {
        outcome = Outcome.none(request);
        Object result = current.run(body);
        if (!work.fails().test(result)) {
            outcome = Outcome.pending(request, result);
        }
        return result;
    }

    /** The call has returned, through all other advice. */
    void returned(@Nullable Object result) {
        Outcome known = outcome;
        // Advice may turn an exception into a result, which says nothing of what the body has left behind.
        if (known == null || known.returned() || transaction() == null) {
            keep(result);
        }
    }

    final @Nullable Object pass(Optional<Participation> participation, Supplier<@Nullable Object> body) {
        Pass next = new Pass(participation, callers, this::beforeCommit);
        outcome = null;
        pass = next;
        return runBody(next, body);
    }

    final boolean isCallers(Transaction transaction) {
        return callers.contains(transaction);
    }

    final Pass.Verdict verdict() {
        Pass last = pass;
        Outcome known = outcome;
        return last == null ? Pass.Verdict.NONE : last.verdict(known != null && known.returned());
    }

    /** What the latest pass has given, whatever becomes of its work. */
    final @Nullable Outcome given() {
        return outcome;
    }

    final void setGiven(@Nullable Outcome outcome) {
        this.outcome = outcome;
    }

    /** Encodes the result, unless it is a failure or the call drops it. */
    final void keep(@Nullable Object result) {
        if (work.fails().test(result)) {
            outcome = Outcome.none(request);
        } else {
            // The work is done, whatever becomes of the next step.
            outcome = Outcome.pending(request, result);
            outcome = drops(result) ? null : Outcome.of(request, result);
        }
    }

    /** A retry by other advice is a repeat like any other. */
    private @Nullable Object enter(Supplier<@Nullable Object> body) {
        if (requireNonNull(claim).inDoubt()) {
            return around(() -> {
                throw request.provisional()
                        .unavailable("may have completed, since an earlier call lost its lock during a commit", null);
            });
        }
        Pass earlier = pass;
        Outcome left = earlier != null && earlier.hasCommitted() ? outcome() : null;
        return left == null || (left.isPending() && drops(left.result())) ? around(body) : left.answer(request);
    }

    private CompletableFuture<?> beforeCommit(Transaction committing) {
        Claim own = requireNonNull(claim);
        boolean leavesNothing = committing == transaction() && outcome() == null;
        if (own.inDoubt() || leavesNothing || isRecordedWith(committing)) {
            return completedFuture(true);
        }
        announced = true;
        return own.announceCommit().get();
    }

    private boolean drops(@Nullable Object result) {
        try {
            return work.drops().test(result);
        } catch (RuntimeException e) {
            log.warn(e, "The result of " + request + " is kept, since its unless failed: " + e.getMessage());
            return false;
        }
    }

    /** Whether the database itself has said no, to a constraint or to a conflict. Any other failed commit may have happened. */
    private static boolean isRefusal(Throwable failure) {
        return NestedExceptionUtils.getMostSpecificCause(failure) instanceof SQLException e
                && String.valueOf(e.getSQLState()).matches("23...|40(001|002|P01)");
    }
}
