package io.github.distlock.internal.sale;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.github.distlock.OutcomeUnknownException;
import io.github.distlock.internal.Futures;
import io.github.distlock.internal.redis.Retention;
import io.github.distlock.internal.stock.StockContext;
import io.github.distlock.internal.transaction.Fate;
import io.github.distlock.internal.transaction.Transaction;
import io.github.distlock.internal.transaction.Transactions;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Predicate;

/** What stock and carts share where no ledger stands behind Redis. */
record RedisAlone(StockContext context, Transactions transactions) {
    /** Refuses a call that would trust a Redis that may forget. */
    void requireMemory() {
        Futures.await(context.store().relyOn(context.deadline())).ifPresent(reason -> {
            throw Retention.refusal("Stock", reason);
        });
    }

    /** The transaction with which the caller's work stands or falls. */
    Optional<Transaction> transaction() {
        return transactions.open().stream()
                .filter(Transaction::isActive)
                .findFirst()
                .filter(open -> !open.isReadOnly());
    }

    /**
     * Makes a sale, and undoes it if the caller's transaction surely rolls back. That includes one whose outcome is unknown.
     *
     * @param sale takes a claim, which is blank where there is no transaction
     */
    <T> T sell(
            Function<String, CompletableFuture<T>> sale,
            Predicate<T> sold,
            Function<String, CompletableFuture<?>> undo) {
        requireMemory();
        Transaction open = transaction().orElse(null);
        if (open == null) {
            return Futures.await(sale.apply(""));
        }
        String claim = context.newClaim();
        Runnable follow =
                () -> Fate.follow(open, fate -> fate == Fate.ROLLED_BACK ? undo.apply(claim) : completedFuture(true));
        try {
            T result = Futures.await(sale.apply(claim));
            if (sold.test(result)) {
                follow.run();
            }
            return result;
        } catch (OutcomeUnknownException e) {
            follow.run();
            throw e;
        }
    }
}
