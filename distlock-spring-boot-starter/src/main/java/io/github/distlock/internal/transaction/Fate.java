package io.github.distlock.internal.transaction;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.github.distlock.internal.Futures;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.springframework.core.log.LogAccessor;

/** What has become of something that was done in a transaction. */
public enum Fate {
    COMMITTED,
    /** Surely, with its transaction or with a savepoint. */
    ROLLED_BACK,
    /** The commit was sent, and has failed. */
    UNKNOWN;

    private static final LogAccessor log = new LogAccessor(Fate.class);

    /** For a hook that hears of the end. */
    public static Fate of(Transaction ended, boolean committed) {
        return committed ? COMMITTED : ended.mayHaveCommitted() ? UNKNOWN : ROLLED_BACK;
    }

    /**
     * Tells the listener once what has become of the transaction's work so far. The transaction's caller waits for the listener's
     * future. A failure is only logged, since it changes nothing of that.
     */
    public static void follow(Transaction transaction, Function<Fate, CompletableFuture<?>> listener) {
        AtomicBoolean told = new AtomicBoolean();
        Function<Fate, CompletableFuture<?>> once = fate -> told.getAndSet(true)
                ? completedFuture(true)
                : Futures.attempt(() -> listener.apply(fate).thenApply(done -> true))
                        .exceptionally(failure -> {
                            log.warn("Redis could not be told of the end of a transaction (" + fate + "): "
                                    + Futures.cause(failure).getMessage());
                            return false;
                        });
        transaction.register(new TransactionHook() {
            @Override
            public void savepointUndone() {
                Futures.await(once.apply(ROLLED_BACK));
            }

            @Override
            public CompletableFuture<?> afterCompletion(Transaction ended, boolean committed) {
                return once.apply(of(ended, committed));
            }
        });
    }
}
