package io.github.distlock;

import org.jspecify.annotations.Nullable;

/** The root of distlock's exceptions, except those for a wrong argument, which are {@link IllegalArgumentException}s. */
public class DistlockException extends RuntimeException {

    private static final long serialVersionUID = 1L;

    public DistlockException(String message) {
        super(message);
    }

    public DistlockException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
