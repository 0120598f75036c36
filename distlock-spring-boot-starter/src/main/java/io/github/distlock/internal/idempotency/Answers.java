package io.github.distlock.internal.idempotency;

import io.github.distlock.DistlockException;
import io.github.distlock.idempotency.RequestInProgressException;
import io.github.distlock.idempotency.RequestMismatchException;
import java.io.IOException;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;

/** Turns one method's result into an entry, and an entry into the answer that a repeat gets. */
record Answers(String method, String name, ResultCodec codec) {

    private static final Log log = LogFactory.getLog(Answers.class);
    private static final int MAX_RESULT_BYTES = 1 << 20;

    void checkSameRequest(Records.Entry entry, String fingerprint) {
        if (entry.state() != Records.State.NONE && !entry.fingerprint().equals(fingerprint)) {
            throw new RequestMismatchException("This key was already used for a different '" + name + "' request");
        }
    }

    Records.Entry encode(@Nullable Object result, String fingerprint) {
        try {
            byte[] json = codec.write(result);
            Assert.isTrue(json.length <= MAX_RESULT_BYTES, () -> "it is longer than " + MAX_RESULT_BYTES + " bytes");
            return new Records.Entry(Records.State.DONE, fingerprint, json);
        } catch (IOException | RuntimeException | StackOverflowError e) {
            log.error(
                    "The result of " + method + " cannot be stored. Repeats will not run, but will get no result.", e);
            return new Records.Entry(Records.State.DONE_WITHOUT_RESULT, fingerprint);
        }
    }

    @Nullable
    Object replay(Records.Entry entry) {
        if (!entry.isCompleted()) {
            throw new RequestInProgressException("A '" + name + "' request with this key is still running");
        }
        if (entry.state() == Records.State.DONE_WITHOUT_RESULT) {
            throw new DistlockException(
                    "This '" + name + "' request has completed, but its result could not be stored");
        }
        try {
            return codec.read(entry.result());
        } catch (IOException | RuntimeException e) {
            throw new DistlockException(
                    "This '" + name + "' request has completed, but its stored result does not fit the return type of "
                            + method,
                    e);
        }
    }
}
