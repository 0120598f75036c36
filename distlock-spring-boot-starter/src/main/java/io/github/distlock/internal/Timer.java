package io.github.distlock.internal;

/** What a timer is for. Tests hold one kind back to show that nothing waits for it. */
public enum Timer {
    /** A caller's wait time is over. */
    WAIT_TIME,
    /** The next waiter in a local queue may ask the store. */
    NEXT_WAITER,
    /** A waiter asks the store again, although no release was announced. */
    POLL,
    /** Leases are renewed, or found to have run out. */
    WATCHDOG,
    /** Calls that have gathered behind an unanswered pipeline leave. */
    NEXT_PIPELINE,
    /** Callbacks have all been blocked for a while. */
    STALLED_CALLBACKS,
    /** A server has not answered in time. */
    REQUEST_TIMEOUT,
    /** A request is sent again, or a candidate competes again. */
    RETRY,
    /** A subscription was not confirmed, or is no longer needed. */
    SUBSCRIPTION,
    /** A reactive transaction has not reported its end. */
    TRANSACTION_END,
    /** A statement has waited long enough for a row in one of distlock's tables. */
    ROW_WAIT,
    /** Old rows are deleted from those tables. */
    CLEAN_UP,
    /** Orders that are due are looked for. */
    SWEEP
}
