package io.github.distlock.lock;

import io.github.distlock.DistlockException;

/**
 * The caller read from the database before it got the lock, another holder has committed since, and what it read cannot be brought
 * up to date. Its transaction can only roll back. Take the lock on the outer method, or call that one again.
 */
public class StaleSnapshotException extends DistlockException {
    private static final long serialVersionUID = 1L;

    public StaleSnapshotException(String message) {
        super(message, null);
    }
}
