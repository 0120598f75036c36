package io.github.distlock.internal.transaction;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** How the transactions and savepoints that began in its scope have ended. One that only reads does not count. */
public final class TransactionTally implements TransactionHook {
    private final @Nullable Transaction around;
    private final List<Transaction> open = new ArrayList<>();

    /** Spring runs the application's callbacks after the hooks, and a transaction that one of those begins is still inside. */
    private final List<Transaction> ending = new ArrayList<>();

    private final Set<End> ends = EnumSet.noneOf(End.class);
    private int openSavepoints;
    private boolean outermostCommitted;

    /** The end of a {@linkplain #leads leading} transaction, or of an outermost savepoint in one that is older than the tally. */
    public enum End {
        COMMITTED,
        /** The commit was sent, and has failed. */
        UNKNOWN,
        /** Only a savepoint ends so. */
        RELEASED,
        /** Rolled back after an exception. */
        FAILED,
        /** Rolled back because its own code asked for that. */
        CANCELLED
    }

    public TransactionTally() {
        this(null);
    }

    /** @param around an older transaction that those in the scope count as being inside */
    public TransactionTally(@Nullable Transaction around) {
        this.around = around;
    }

    /**
     * Whether it writes, and has not suspended another that writes. That would make it a side effect, as an audit entry in {@code
     * REQUIRES_NEW} is.
     */
    public synchronized boolean leads(Transaction transaction) {
        return !transaction.isReadOnly()
                && Stream.of(
                                Stream.ofNullable(around),
                                open.stream(),
                                ending.stream().filter(Transaction::isInCallbacks))
                        .flatMap(each -> each)
                        .filter(outer -> outer != transaction && !outer.isReadOnly())
                        .noneMatch(transaction::sharesDataWith);
    }

    @Override
    public synchronized void afterBegin(Transaction transaction) {
        open.add(transaction);
    }

    @Override
    public synchronized CompletableFuture<?> afterCompletion(Transaction transaction, boolean committed) {
        open.remove(transaction);
        ending.removeIf(earlier -> !earlier.isInCallbacks());
        ending.add(transaction);
        outermostCommitted |= committed && open.isEmpty() && !transaction.isReadOnly();
        if (leads(transaction)) {
            ends.add(
                    switch (Fate.of(transaction, committed)) {
                        case COMMITTED -> End.COMMITTED;
                        case UNKNOWN -> End.UNKNOWN;
                        case ROLLED_BACK -> transaction.isCancelled() ? End.CANCELLED : End.FAILED;
                    });
        }
        return completedFuture(true);
    }

    synchronized void savepointBegan() {
        openSavepoints++;
    }

    synchronized void savepointEnded(End end, boolean readOnly) {
        if (--openSavepoints == 0 && open.isEmpty() && around == null && !readOnly) {
            ends.add(end);
        }
    }

    /** Whether one committed that was not inside another. */
    public synchronized boolean committed() {
        return outermostCommitted;
    }

    public synchronized Set<End> ends() {
        return Set.copyOf(ends);
    }
}
