package io.github.distlock.internal.method;

import org.jspecify.annotations.Nullable;

/** An expression lacks a value that the call's arguments should have brought. Other failures are the expression's own fault. */
final class MissingValueException extends IllegalArgumentException {

    private static final long serialVersionUID = 1L;

    MissingValueException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
