package io.github.distlock.internal.lock.transaction;

import org.jspecify.annotations.Nullable;
import org.springframework.transaction.support.TransactionSynchronization;

/**
 * Flushes a JTA transaction at the last moment before Spring closes its entity managers. JTA itself would flush inside
 * its commit, which is after the check of the locks.
 */
final class EarlyFlush implements TransactionSynchronization {

    private final Runnable flush;
    private boolean committing;
    private @Nullable RuntimeException failure;

    EarlyFlush(Runnable flush) {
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

    /** Spring would only log it, and go on to commit. */
    void throwFailure() {
        if (failure != null) {
            throw failure;
        }
    }
}
