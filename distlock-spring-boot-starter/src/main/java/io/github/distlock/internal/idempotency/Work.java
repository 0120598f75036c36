package io.github.distlock.internal.idempotency;

import io.github.distlock.internal.transaction.Participation;
import java.util.function.Function;
import java.util.function.Predicate;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * What a first call runs.
 *
 * @param body runs it, with the given advice right around the application's own code
 * @param dropsResult asked once the body has returned. If it is true, the key is free again
 */
record Work(
        Function<BodyAdvice, @Nullable Object> body,
        Predicate<@Nullable Object> dropsResult,
        Participation participation) {
    private static final Log log = LogFactory.getLog(Work.class);

    boolean drops(Request request, @Nullable Object result) {
        try {
            return dropsResult.test(result);
        } catch (RuntimeException e) {
            log.warn("The result of " + request + " is kept, since its unless failed: " + e.getMessage(), e);
            return false;
        }
    }
}
