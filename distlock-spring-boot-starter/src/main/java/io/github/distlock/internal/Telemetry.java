package io.github.distlock.internal;

import io.github.distlock.OutcomeUnknownException;
import io.github.distlock.StoreUnavailableException;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Where the features report what they do. No key ever reaches it, so tags stay few. */
public interface Telemetry {
    Telemetry NONE = new Telemetry() {
        private final Span nothing = outcome -> {};

        @Override
        public Span start(String name, String method, String store) {
            return nothing;
        }

        @Override
        public void count(String name, String method, String store) {}
    };

    /** The method tag of a call that came through a template. */
    String TEMPLATE = "template";

    /** Times an activity. Each feature names its own meters. */
    Span start(String name, String method, String store);

    void count(String name, String method, String store);

    /** The outcome of a call to Redis that has failed. */
    static String outcomeOf(Throwable failure) {
        return failure instanceof OutcomeUnknownException
                ? "unknown"
                : failure instanceof StoreUnavailableException ? "unavailable" : "error";
    }

    /**
     * One activity under way. It may end on any thread, but should end on the one that started it if that waits for the
     * outcome. The application's observers then see its request. Only the first end counts.
     */
    interface Span {

        void end(String outcome);

        /** Makes the call, and ends with what it gives or throws. */
        default <T> T endAfter(Supplier<T> call, Function<T, String> outcome) {
            try {
                T result = call.get();
                end(outcome.apply(result));
                return result;
            } catch (RuntimeException e) {
                end(outcomeOf(e));
                throw e;
            }
        }

        /** Runs the body with this span as the parent of the spans that it starts. */
        default <T extends @Nullable Object> T around(Supplier<T> body) {
            return body.get();
        }
    }
}
