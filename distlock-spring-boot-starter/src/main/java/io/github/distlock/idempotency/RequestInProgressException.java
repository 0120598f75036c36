package io.github.distlock.idempotency;

import io.github.distlock.DistlockException;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.ResponseStatus;

/** Another call with the same key is still running. Spring's web stacks answer 409. */
@ResponseStatus(HttpStatus.CONFLICT)
public class RequestInProgressException extends DistlockException {

    private static final long serialVersionUID = 1L;

    public RequestInProgressException(String message) {
        super(message);
    }
}
