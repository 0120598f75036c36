package io.github.distlock.internal.lock.engine;

/** How the outermost transactions that began under a handle ended. One nested in another decides nothing. */
public final class TransactionTally {

    private int open;
    private boolean committed;
    private boolean rolledBack;

    public synchronized void began() {
        open++;
    }

    public synchronized void ended(boolean commit, boolean readOnly) {
        if (--open == 0 && !readOnly) {
            committed |= commit;
            rolledBack |= !commit;
        }
    }

    public synchronized boolean committed() {
        return committed;
    }

    public synchronized boolean rolledBack() {
        return rolledBack && !committed;
    }
}
