package io.github.distlock.internal.idempotency;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.github.distlock.internal.transaction.Fate;
import io.github.distlock.internal.transaction.Participation;
import io.github.distlock.internal.transaction.SqlTransaction;
import io.github.distlock.internal.transaction.Transaction;
import io.github.distlock.internal.transaction.TransactionHook;
import io.github.distlock.internal.transaction.TransactionTally;
import io.github.distlock.internal.transaction.TransactionTally.End;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One pass of a call through its body, and what has become of its work. Advice that retries makes several. */
final class Pass {
    private final @Nullable Participation participation;

    private final TransactionTally begun;
    private final Function<Transaction, CompletableFuture<?>> beforeCommit;

    /** Null while its transaction is open, or if it has none. */
    private final AtomicReference<@Nullable Fate> fate = new AtomicReference<>();

    /** What is left of the work. */
    enum Verdict {
        ALL,
        /** Some may have committed and some has not, so neither a second run nor the result would be right. */
        PART,
        NONE,
        UNKNOWN
    }

    /**
     * @param callers the transactions that were open before the call
     * @param beforeCommit approves each commit of the work
     */
    Pass(
            Optional<Participation> participation,
            List<Transaction> callers,
            Function<Transaction, CompletableFuture<?>> beforeCommit) {
        this.beforeCommit = beforeCommit;
        this.participation = participation.orElse(null);
        boolean own = participation
                .filter(part -> part.declared() || !callers.contains(part.transaction()))
                .isPresent();
        this.begun = new TransactionTally(own ? transaction() : null);
        participation.map(Participation::transaction).ifPresent(around -> {
            Fate.follow(around, found -> {
                ended(found);
                return completedFuture(true);
            });
            follow(around);
        });
    }

    /** The one that was open when the body began, and that it writes in. */
    @Nullable
    Transaction transaction() {
        return participation == null ? null : participation.transaction();
    }

    Optional<? extends SqlTransaction> sql() {
        return participation == null ? Optional.empty() : participation.sql();
    }

    @Nullable
    Object run(Supplier<@Nullable Object> body) {
        TransactionHook following = new TransactionHook() {
            @Override
            public void afterBegin(Transaction transaction) {
                follow(transaction);
            }
        };
        return begun.during(() -> following.during(body));
    }

    /** Whether a transaction that the body has begun is its work, and not a side effect. */
    boolean isWork(Transaction transaction) {
        return begun.leads(transaction);
    }

    /** The first word counts, since a savepoint's rollback comes before the commit. */
    void ended(Fate found) {
        fate.compareAndSet(null, found);
    }

    boolean hasCommitted() {
        return fate.get() == Fate.COMMITTED || begun.ends().contains(End.COMMITTED);
    }

    /**
     * It takes for granted that a transaction which is still open will commit.
     *
     * @param succeeded false if the body threw
     */
    Verdict verdict(boolean succeeded) {
        Set<End> ends = begun.ends();
        boolean committed = ends.contains(End.COMMITTED);
        Verdict ofTheRest = committed ? Verdict.PART : ends.contains(End.UNKNOWN) ? Verdict.UNKNOWN : Verdict.NONE;
        if (fate.get() == Fate.UNKNOWN) {
            return committed ? Verdict.PART : Verdict.UNKNOWN;
        }
        if (fate.get() == Fate.ROLLED_BACK) {
            return ofTheRest;
        }
        // A body that catches an exception may have recovered. One that asks for a rollback may have failed.
        if (ends.contains(End.CANCELLED) && !ends.contains(End.RELEASED)) {
            return participation == null ? ofTheRest : Verdict.PART;
        }
        boolean clean = succeeded && !ends.contains(End.FAILED) && !ends.contains(End.UNKNOWN);
        return participation != null || committed || clean ? Verdict.ALL : ofTheRest;
    }

    private void follow(Transaction transaction) {
        transaction.followRoute();
        transaction.register(new TransactionHook() {
            @Override
            public CompletableFuture<?> approveCommit() {
                return transaction == transaction() || isWork(transaction)
                        ? beforeCommit.apply(transaction)
                        : completedFuture(true);
            }
        });
    }
}
