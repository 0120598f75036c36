package io.github.distlock.lock;

import io.github.distlock.DistlockException;

/**
 * The caller shares a key, as a reader or with a permit, and asked for it in another way. It would have waited for itself, so
 * a retry cannot help. The protected code did not run.
 */
public class LockUpgradeException extends DistlockException {

    private static final long serialVersionUID = 1L;

    public LockUpgradeException(String message) {
        super(message);
    }
}
