package io.github.distlock.lock;

import io.github.distlock.DistlockException;

/** Someone else held the lock for the whole wait. The protected code did not run. */
public class LockBusyException extends DistlockException {

    private static final long serialVersionUID = 1L;

    public LockBusyException(String message) {
        super(message);
    }
}
