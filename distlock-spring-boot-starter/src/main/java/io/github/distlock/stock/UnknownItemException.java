package io.github.distlock.stock;

import io.github.distlock.DistlockException;

/** The item was never created, or has been deleted. */
public class UnknownItemException extends DistlockException {

    private static final long serialVersionUID = 1L;

    public UnknownItemException(String message) {
        super(message);
    }
}
