package io.github.distlock.internal.transaction;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** How the transactions and savepoints that began in its scope have ended. One that only reads does not count. */
public final class TransactionTally implements TransactionHook {
    private final List<Transaction> open = new ArrayList<>();
    private int openSavepoints;
    private boolean beganAny;
    private boolean outermostCommitted;
    private boolean anyCommitted;
    private boolean anyRolledBack;
    private boolean savepointReleased;
    private boolean savepointRolledBack;

    /** The savepoints here are the outermost ones in a transaction that is older than the tally. */
    public record Ends(
            boolean beganAny,
            boolean committed,
            boolean rolledBack,
            boolean savepointReleased,
            boolean savepointRolledBack) {}

    @Override
    public synchronized void afterBegin(Transaction transaction) {
        open.add(transaction);
        beganAny = true;
    }

    @Override
    public synchronized CompletableFuture<?> afterCompletion(Transaction transaction, boolean committed) {
        open.remove(transaction);
        beganAny = true;
        if (!transaction.isReadOnly()) {
            outermostCommitted |= committed && open.isEmpty();
            anyCommitted |= committed;
            anyRolledBack |= !committed;
        }
        return completedFuture(true);
    }

    synchronized void savepointBegan() {
        openSavepoints++;
    }

    synchronized void savepointEnded(boolean released, boolean readOnly) {
        if (--openSavepoints == 0 && open.isEmpty() && !readOnly) {
            savepointReleased |= released;
            savepointRolledBack |= !released;
        }
    }

    /** Whether one committed that was not inside another. */
    public synchronized boolean committed() {
        return outermostCommitted;
    }

    public synchronized Ends ends() {
        return new Ends(beganAny, anyCommitted, anyRolledBack, savepointReleased, savepointRolledBack);
    }
}
