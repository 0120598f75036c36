package io.github.distlock.internal.observability;

import static java.util.Objects.requireNonNull;

import io.github.distlock.internal.CallbackPool;
import io.github.distlock.internal.LogText;
import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.Telemetry;
import io.github.distlock.internal.Types;
import io.github.distlock.internal.Warnings;
import io.micrometer.core.instrument.LongTaskTimer;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.SmartInitializingSingleton;

/**
 * Reports each activity as a Micrometer observation, which becomes a timer and a trace span.
 *
 * <p>Invariant: the application's observers run on the caller's thread or on a callback thread, never on one that does our I/O, and
 * nothing that they throw goes any further.
 */
public final class ObservedTelemetry implements Telemetry, SmartInitializingSingleton {
    private static final boolean METERS = Types.isPresent("io.micrometer.core.instrument.LongTaskTimer");

    private final Supplier<ObservationRegistry> registry;
    private final CallbackPool callbacks;
    private final Warnings warnings = new Warnings(ObservedTelemetry.class);
    private final List<Counters> counters = new CopyOnWriteArrayList<>();

    /** Where incidents are counted. */
    interface Counters {
        void increment(String name, String method, String store);
    }

    /** Takes the registry at first use, so that an early bean with a lock does not make it before its handlers. */
    public ObservedTelemetry(Supplier<ObservationRegistry> registry, Scheduler scheduler) {
        this.registry = registry;
        this.callbacks = new CallbackPool(scheduler);
    }

    /** At the latest now, since the first use may come during shutdown, when a lazy registry cannot be made. */
    @Override
    public void afterSingletonsInstantiated() {
        requireNonNull(registry.get());
    }

    @Override
    public Span start(String name, String method, String store) {
        ObservationRegistry observations = registry.get();
        if (observations.isNoop()) {
            return NONE.start(name, method, store);
        }
        Observation observation = safely(() -> Observation.createNotStarted(name, observations)
                .lowCardinalityKeyValue("method", method)
                .lowCardinalityKeyValue("store", store)
                .lowCardinalityKeyValue("outcome", "none")
                .start());
        return observation == null ? NONE.start(name, method, store) : new Observed(observation);
    }

    @Override
    public void count(String name, String method, String store) {
        counters.forEach(counter ->
                callbacks.executor().execute(() -> runSafely(() -> counter.increment(name, method, store))));
    }

    void countIn(Counters target) {
        counters.add(target);
    }

    private boolean runSafely(Runnable observer) {
        return safely(Executors.callable(observer, true)) != null;
    }

    /** Null if it throws. */
    private <T> @Nullable T safely(Callable<T> observer) {
        try {
            return observer.call();
        } catch (Throwable failure) {
            warnings.warn(
                    "An observation handler, filter or meter registry",
                    "has thrown, so a measurement is lost. Calls are not affected: "
                            + LogText.oneLine(failure.toString()));
            return null;
        }
    }

    private final class Observed implements Span {
        private final Observation observation;
        private final Thread caller = Thread.currentThread();
        private final AtomicBoolean ended = new AtomicBoolean();

        Observed(Observation observation) {
            this.observation = observation;
        }

        @Override
        public void end(String outcome) {
            if (!ended.getAndSet(true)) {
                Executor thread = caller.equals(Thread.currentThread()) ? Runnable::run : callbacks.executor();
                thread.execute(() -> stop(outcome));
            }
        }

        /** A filter that throws keeps the handlers from stopping, and the gauge of active calls would keep its sample for ever. */
        private void stop(String outcome) {
            if (!runSafely(() -> observation
                            .lowCardinalityKeyValue("outcome", outcome)
                            .stop())
                    && METERS) {
                Object active = observation.getContext().get(LongTaskTimer.Sample.class);
                if (active instanceof LongTaskTimer.Sample sample) {
                    runSafely(() -> sample.stop());
                }
            }
        }

        @Override
        public <T extends @Nullable Object> T around(Supplier<T> body) {
            ObservationRegistry observations = registry.get();
            Observation.Scope before = observations.getCurrentObservationScope();
            Observation.Scope scope = safely(observation::openScope);
            try {
                return body.get();
            } finally {
                if (scope != null) {
                    runSafely(scope::close);
                }
                observations.setCurrentObservationScope(before); // A handler that throws leaves ours on the thread.
            }
        }
    }
}
