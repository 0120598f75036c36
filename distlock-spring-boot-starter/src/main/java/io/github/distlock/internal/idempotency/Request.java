package io.github.distlock.internal.idempotency;

import io.github.distlock.DistlockException;
import io.github.distlock.idempotency.IdempotencyOptions;
import io.github.distlock.idempotency.RequestInProgressException;
import io.github.distlock.idempotency.RequestMismatchException;
import io.github.distlock.idempotency.ResultUnavailableException;
import io.github.distlock.internal.idempotency.endpoint.Requeue;
import io.github.distlock.internal.idempotency.fingerprint.Fingerprint;
import io.github.distlock.internal.idempotency.result.ResultForms;
import io.github.distlock.internal.idempotency.result.StoredResult;
import io.github.distlock.internal.idempotency.result.UnstorableException;
import java.io.IOException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.springframework.core.log.LogAccessor;

/**
 * One call, and the answer that it gets from a record.
 *
 * @param method who makes it, for logs and metrics
 * @param onReplay runs when the call is given an earlier one's result
 * @param requeue for a message that the record refuses
 */
record Request(
        String method,
        IdempotencyOptions options,
        Fingerprint fingerprint,
        ResultForms forms,
        Runnable onReplay,
        Requeue requeue) {
    private static final LogAccessor log = new LogAccessor(Request.class);

    static RequestInProgressException inProgress(IdempotencyOptions options) {
        return new RequestInProgressException("A '" + options.getName() + "' request with this key is still running");
    }

    Request withTtl(Duration ttl) {
        return new Request(method, options.ttl(ttl), fingerprint, forms, onReplay, requeue);
    }

    /** For an answer from a call that may yet free the key. */
    Request provisional() {
        return new Request(method, options, fingerprint, forms, onReplay, Requeue.ALLOWED);
    }

    String record() {
        return RedisRecords.keyOf(options);
    }

    StoredResult encode(@Nullable Object result) {
        try {
            return forms.write(result);
        } catch (IOException | RuntimeException | StackOverflowError e) {
            log.warn(
                    e,
                    "The result of " + this + ", a "
                            + (result == null ? forms : result.getClass().getTypeName()) + ", cannot be stored: "
                            + e.getMessage() + ". Repeats will not run, but will get no result.");
            return StoredResult.NOT_KEPT;
        }
    }

    void checkSameAs(RedisRecords.Entry entry) {
        if (entry.state() == RedisRecords.State.DAMAGED) {
            throw new DistlockException(
                    "The record of this '" + options.getName()
                            + "' request is damaged. The request may have completed, so it does not run until the record is deleted");
        }
        if (entry.state() != RedisRecords.State.NONE) {
            (entry.isCompleted() ? this : provisional()).checkSameAs(entry.digest(), entry.format1Digest());
        }
    }

    void checkSameAs(String digest, String format1Digest) {
        if (!fingerprint.matches(digest, format1Digest)) {
            RequestMismatchException mismatch = new RequestMismatchException(
                    "This key was already used for a different '" + options.getName() + "' request");
            mismatch.initCause(requeue.cause(null));
            throw mismatch;
        }
    }

    /** @param why what has become of the earlier call */
    ResultUnavailableException unavailable(String why, @Nullable Throwable cause) {
        return new ResultUnavailableException("This '" + options.getName() + "' request " + why, requeue.cause(cause));
    }

    @Nullable
    Object answerFrom(RedisRecords.Entry entry) {
        checkSameAs(entry);
        if (!entry.isCompleted()) {
            throw inProgress(options);
        }
        return decode(entry.result());
    }

    @Nullable
    Object decode(StoredResult result) {
        if (!result.isKept()) {
            throw unavailable("has completed, but its result could not be stored, or it threw an exception", null);
        }
        try {
            Object value = forms.read(result);
            onReplay.run();
            return value;
        } catch (IOException | RuntimeException | StackOverflowError e) {
            throw unavailable(
                    "has completed, but its stored result does not fit the return type of " + method + ", or is damaged"
                            + (e instanceof UnstorableException ? ": " + e.getMessage() : ""),
                    e);
        }
    }

    @Override
    public String toString() {
        return method + " ('" + options.getName() + "')";
    }
}
