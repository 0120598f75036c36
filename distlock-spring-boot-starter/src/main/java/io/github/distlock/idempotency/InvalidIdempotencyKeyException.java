package io.github.distlock.idempotency;

/** The request's idempotency key is missing, blank or too long. The method did not run. Spring's web stacks answer 400. */
public class InvalidIdempotencyKeyException extends IllegalArgumentException {

    private static final long serialVersionUID = 1L;

    public InvalidIdempotencyKeyException(String message) {
        super(message);
    }
}
