package io.github.distlock.lock;

import io.github.distlock.DistlockException;

/** The thread was interrupted while it waited for a lock. The protected code did not run, and the thread's flag is set. */
public class LockInterruptedException extends DistlockException {

    private static final long serialVersionUID = 1L;

    public LockInterruptedException(String message, InterruptedException cause) {
        super(message, cause);
    }
}
