package io.github.distlock.lock;

import io.github.distlock.DistlockException;
import org.jspecify.annotations.Nullable;

/** The lock was lost, or could not be confirmed, while its holder still relied on it. */
public class LockLostException extends DistlockException {

    private static final long serialVersionUID = 1L;

    public LockLostException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
