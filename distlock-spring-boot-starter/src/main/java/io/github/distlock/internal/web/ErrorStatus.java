package io.github.distlock.internal.web;

import io.github.distlock.DistlockException;
import io.github.distlock.StoreUnavailableException;
import io.github.distlock.idempotency.InvalidIdempotencyKeyException;
import io.github.distlock.idempotency.RequestInProgressException;
import io.github.distlock.internal.LogText;
import io.github.distlock.lock.LockBusyException;
import io.github.distlock.lock.StaleSnapshotException;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.core.annotation.MergedAnnotations.SearchStrategy;
import org.springframework.core.log.LogAccessor;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.web.ErrorResponse;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.server.ResponseStatusException;

/**
 * The failures that have an HTTP status of their own. A client gets only the fixed reason, since messages name keys and
 * instances.
 */
enum ErrorStatus {
    BUSY(LockBusyException.class, HttpStatus.CONFLICT, "The resource is busy. Try again."),
    STALE(StaleSnapshotException.class, HttpStatus.CONFLICT, "The resource has changed meanwhile. Try again."),
    IN_PROGRESS(
            RequestInProgressException.class, HttpStatus.CONFLICT, "The same request is still in progress. Try again."),
    UNAVAILABLE(
            StoreUnavailableException.class,
            HttpStatus.SERVICE_UNAVAILABLE,
            "The service is not available. Try again."),
    INVALID_KEY(
            InvalidIdempotencyKeyException.class,
            HttpStatus.BAD_REQUEST,
            "The idempotency key is missing or too long.");

    private static final LogAccessor log = new LogAccessor(ErrorStatus.class);
    private static final String RETRY_AFTER_SECONDS = "1";
    private static final int DEEPEST_CAUSE = 20;

    private final Class<? extends RuntimeException> type;
    private final HttpStatus status;
    private final String reason;

    ErrorStatus(Class<? extends RuntimeException> type, HttpStatus status, String reason) {
        this.type = type;
        this.status = status;
        this.reason = reason;
    }

    /**
     * Looks through wrappers, as Spring does, but not through one with a status of its own. Nor through one of ours: a lock that
     * was lost in an outage has that outage as its cause, and yet its method has run.
     */
    static Optional<ErrorStatus> of(Throwable failure) {
        return Stream.iterate(failure, Objects::nonNull, Throwable::getCause)
                .limit(DEEPEST_CAUSE)
                .filter(cause -> cause instanceof DistlockException
                        || cause instanceof InvalidIdempotencyKeyException
                        || cause instanceof ErrorResponse
                        || hasTheApplicationsStatus(cause))
                .findFirst()
                .filter(cause -> !hasTheApplicationsStatus(cause))
                .flatMap(cause -> Stream.of(values())
                        .filter(refusal -> refusal.type.isInstance(cause))
                        .findAny());
    }

    private static boolean hasTheApplicationsStatus(Throwable failure) {
        MergedAnnotation<?> status = MergedAnnotations.from(failure.getClass(), SearchStrategy.TYPE_HIERARCHY)
                .get(ResponseStatus.class);
        return status.isPresent() && !RequestInProgressException.class.equals(status.getSource());
    }

    /** Logs the failure, sets the headers, and gives what the client may see in its place. */
    ResponseStatusException report(Throwable failure, BiConsumer<String, String> headers) {
        log.warn("Answered " + status.value() + ": " + LogText.oneLine(failure.toString()));
        if (this != INVALID_KEY) {
            headers.accept(HttpHeaders.RETRY_AFTER, RETRY_AFTER_SECONDS);
        }
        return new ResponseStatusException(status, reason);
    }
}
