package io.github.distlock.internal.lock.fence;

import io.github.distlock.internal.jdbc.RowInUseException;
import io.github.distlock.internal.lock.store.LockRequest;
import io.github.distlock.lock.LockBusyException;

/** A call got its lock, but not its row, and so its body has not run. */
public final class FenceBusyException extends LockBusyException {
    private static final long serialVersionUID = 1L;

    private final transient LockRequest request;

    FenceBusyException(LockRequest request, RowInUseException cause) {
        super(
                "The lock on " + request.describe() + " stayed busy in the database. " + cause.getMessage(),
                request.keys());
        this.request = request;
        initCause(cause);
    }

    /** For a call whose head start has come to nothing. */
    FenceBusyException(LockRequest request) {
        super(
                "The lock on " + request.describe()
                        + " stayed busy: it was lost, or its last holder had not ended in time",
                request.keys());
        this.request = request;
    }

    /** False if it comes from another call, inside this one's body. */
    @SuppressWarnings("ReferenceEquality") // Each call has a request of its own, and two calls may have equal ones.
    public boolean isOf(LockRequest own) {
        return request == own;
    }
}
