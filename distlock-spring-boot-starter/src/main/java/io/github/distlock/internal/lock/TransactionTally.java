package io.github.distlock.internal.lock;

/** How the outermost transactions that began under a handle ended. One nested in another decides nothing. */
final class TransactionTally {

    private int open;
    private boolean committed;
    private boolean rolledBack;

    synchronized void began() {
        open++;
    }

    synchronized void ended(boolean commit, boolean readOnly) {
        if (--open == 0 && !readOnly) {
            committed |= commit;
            rolledBack |= !commit;
        }
    }

    synchronized boolean committed() {
        return committed;
    }

    synchronized boolean rolledBack() {
        return rolledBack && !committed;
    }
}
