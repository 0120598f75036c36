package io.github.distlock.idempotency;

import io.github.distlock.DistlockException;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.ResponseStatus;

/** The key was already used for a different request. Spring's web stacks answer 422. */
@SuppressWarnings("deprecation") // Spring 6 has no other name for 422.
@ResponseStatus(HttpStatus.UNPROCESSABLE_ENTITY)
public class RequestMismatchException extends DistlockException {

    private static final long serialVersionUID = 1L;

    public RequestMismatchException(String message) {
        super(message);
    }
}
