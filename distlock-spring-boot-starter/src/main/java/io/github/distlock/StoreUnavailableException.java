package io.github.distlock;

import org.jspecify.annotations.Nullable;

/** The store did not serve the call in time. No lock was granted and no script ran, so a retry is safe. */
public class StoreUnavailableException extends DistlockException {

    private static final long serialVersionUID = 1L;

    public StoreUnavailableException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
