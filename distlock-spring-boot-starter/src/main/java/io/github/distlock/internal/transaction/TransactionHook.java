package io.github.distlock.internal.transaction;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.github.distlock.internal.CallScope;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * How a feature takes part in transactions. A hook joins an open one through {@link Transaction#register}, and {@link #during}
 * registers it with each that some code begins. The methods come in the order of their declaration.
 */
public interface TransactionHook {
    /** An entry of the {@link CallScope} whose hooks join each transaction that begins on the thread. */
    interface Source {
        List<TransactionHook> hooks();
    }

    /** The transaction has no connection yet, and the one before it is suspended. Only for a thread's own transactions. */
    default void beforeBegin(Transaction transaction) {}

    /** If this throws, the transaction is rolled back before the application's code runs in it. */
    default void afterBegin(Transaction transaction) {}

    /** The transaction has a connection to an SQL database, and has run no statement on it. It may get several. */
    default void afterConnect(SqlTransaction transaction) {}

    /** The transaction was rolled back to a savepoint that is older than the hook's registration. */
    default void savepointUndone() {}

    /** Runs after the application's callbacks, and may still write. If it throws, the transaction rolls back. */
    default void beforeCommit(Transaction transaction) {}

    /** The last step before the commit, after JPA's flush. The hooks are asked side by side, and a failure rolls it back. */
    default CompletableFuture<?> approveCommit() {
        return completedFuture(true);
    }

    /** The latest hook is told first. The transaction's caller waits for the result. */
    default CompletableFuture<?> afterCompletion(Transaction transaction, boolean committed) {
        return completedFuture(true);
    }

    /** Runs the body, and joins each transaction that it begins on this thread. */
    default <T extends @Nullable Object> T during(Supplier<T> body) {
        return CallScope.call((Source) () -> List.of(this), body);
    }
}
