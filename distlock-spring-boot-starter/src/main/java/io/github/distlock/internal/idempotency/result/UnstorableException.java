package io.github.distlock.internal.idempotency.result;

import io.github.distlock.DistlockException;

/** A value cannot be kept in some form, or read from it. The message is a clause that names the type. */
public final class UnstorableException extends DistlockException {

    private static final long serialVersionUID = 1L;

    UnstorableException(String problem) {
        super(problem);
    }
}
