package io.github.distlock;

import org.jspecify.annotations.Nullable;

/**
 * The request was sent and no answer came: it took effect once or not at all. A retry is safe only under the same
 * request id or order id.
 */
public class OutcomeUnknownException extends DistlockException {

    private static final long serialVersionUID = 1L;

    public OutcomeUnknownException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
