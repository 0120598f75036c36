package io.github.distlock.internal.lock.engine;

/** How the transactions and savepoints that began under a handle ended. One that only reads does not count. */
public final class TransactionTally {

    private int open;
    private int openSavepoints;
    private boolean beganAny;
    private boolean outermostCommitted;
    private boolean anyCommitted;
    private boolean anyRolledBack;
    private boolean savepointReleased;
    private boolean savepointRolledBack;

    /** The savepoints here are the outermost ones in a transaction that is older than the handle. */
    public record Ends(
            boolean beganAny,
            boolean committed,
            boolean rolledBack,
            boolean savepointReleased,
            boolean savepointRolledBack) {}

    public synchronized void began() {
        open++;
        beganAny = true;
    }

    public synchronized void ended(boolean commit, boolean readOnly) {
        open--;
        if (!readOnly) {
            outermostCommitted |= commit && open == 0;
            anyCommitted |= commit;
            anyRolledBack |= !commit;
        }
    }

    public synchronized void savepointBegan() {
        openSavepoints++;
    }

    public synchronized void savepointEnded(boolean released, boolean readOnly) {
        if (--openSavepoints == 0 && open == 0 && !readOnly) {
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
