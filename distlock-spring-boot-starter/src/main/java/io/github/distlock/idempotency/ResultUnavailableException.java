package io.github.distlock.idempotency;

import io.github.distlock.DistlockException;
import org.jspecify.annotations.Nullable;

/**
 * A call with this key has completed, but its result was not kept or cannot be read. The work has happened, or may have if that
 * call lost its lock during a commit, as in a crash. So look its outcome up, and do not try again under a new key.
 */
public class ResultUnavailableException extends DistlockException {

    private static final long serialVersionUID = 1L;

    public ResultUnavailableException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
