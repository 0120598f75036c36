package io.github.distlock.internal.transaction;

import org.jspecify.annotations.Nullable;
import org.springframework.transaction.support.TransactionSynchronization;

/**
 * Comes before the application's callbacks. It notes the end of a transaction before those can begin another. It also flushes a JTA
 * transaction before Spring closes its entity managers, since JTA would flush inside its commit, after the hooks have approved that.
 */
final class FirstSynchronization implements TransactionSynchronization {
    private final Runnable flush;
    private boolean committing;
    private @Nullable RuntimeException failure;
    private volatile boolean completed;

    FirstSynchronization(Runnable flush) {
        this.flush = flush;
    }

    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }

    @Override
    public void beforeCommit(boolean readOnly) {
        committing = true;
    }

    @Override
    public void beforeCompletion() {
        try {
            if (committing) {
                flush.run();
            }
        } catch (RuntimeException e) {
            failure = e;
        }
    }

    @Override
    public void afterCompletion(int outcome) {
        completed = true;
    }

    boolean hasCompleted() {
        return completed;
    }

    /** Spring would only log it, and go on to commit. */
    void throwFailure() {
        if (failure != null) {
            throw failure;
        }
    }
}
