package io.github.distlock.sample.shop;

import io.github.distlock.OutcomeUnknownException;
import io.github.distlock.StoreUnavailableException;
import io.github.distlock.lock.LockBusyException;
import io.github.distlock.lock.LockLostException;
import io.github.distlock.stock.UnknownItemException;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.redisson.client.RedisException;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;
import org.springframework.http.HttpStatus;
import org.springframework.http.ProblemDetail;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.RestControllerAdvice;
import org.springframework.web.method.annotation.HandlerMethodValidationException;
import org.springframework.web.method.annotation.MethodArgumentTypeMismatchException;
import org.springframework.web.server.ResponseStatusException;

/** Turns failures into statuses that tell a client what to do next. */
@RestControllerAdvice
@Order(Ordered.HIGHEST_PRECEDENCE)
class Problems {
    @ExceptionHandler
    ProblemDetail invalid(HandlerMethodValidationException e) {
        return ProblemDetail.forStatusAndDetail(
                HttpStatus.BAD_REQUEST,
                e.getParameterValidationResults().stream()
                        .map(result -> result.getMethodParameter().getParameterName() + " "
                                + result.getResolvableErrors().get(0).getDefaultMessage())
                        .collect(Collectors.joining("; ")));
    }

    @ExceptionHandler
    ProblemDetail unreadable(MethodArgumentTypeMismatchException e) {
        Class<?> type = e.getParameter().getParameterType();
        return ProblemDetail.forStatusAndDetail(
                HttpStatus.BAD_REQUEST,
                e.getName()
                        + (type == int.class || type == long.class
                                ? " must be a whole number in plain digits, and not too large"
                                : " is not valid"));
    }

    /** The exception's message names a key and an instance, which are not for a client. */
    @ExceptionHandler(LockBusyException.class)
    ProblemDetail busy() {
        return ProblemDetail.forStatusAndDetail(HttpStatus.CONFLICT, "The item is busy. Nothing was sold.");
    }

    @ExceptionHandler
    ProblemDetail unknownItem(UnknownItemException e) {
        return ProblemDetail.forStatusAndDetail(HttpStatus.CONFLICT, e.getMessage());
    }

    @ExceptionHandler
    ProblemDetail unavailable(StoreUnavailableException e) {
        return ProblemDetail.forStatusAndDetail(
                HttpStatus.SERVICE_UNAVAILABLE, "The store is not available. Nothing was sold.");
    }

    @ExceptionHandler({OutcomeUnknownException.class, LockLostException.class, RedisException.class})
    ProblemDetail unknown() {
        return ProblemDetail.forStatusAndDetail(
                HttpStatus.SERVICE_UNAVAILABLE, "The store failed during the request, which may have taken effect.");
    }

    /** What distlock says of bad input names only the client's own ids, so the client may read it. */
    static <T> T answer(Supplier<T> call) {
        try {
            return call.get();
        } catch (IllegalArgumentException e) {
            throw new ResponseStatusException(HttpStatus.BAD_REQUEST, e.getMessage(), e);
        } catch (IllegalStateException e) {
            throw new ResponseStatusException(HttpStatus.CONFLICT, e.getMessage(), e);
        }
    }
}
