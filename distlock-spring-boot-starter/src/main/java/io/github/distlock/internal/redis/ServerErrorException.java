package io.github.distlock.internal.redis;

import io.github.distlock.DistlockException;

/** Redis answered with an error that trying again would not cure. */
public final class ServerErrorException extends DistlockException {

    private static final long serialVersionUID = 1L;

    private final String error;

    ServerErrorException(Script script, String error) {
        super("Redis refused " + script + ": " + error);
        this.error = error;
    }

    public String error() {
        return error;
    }
}
