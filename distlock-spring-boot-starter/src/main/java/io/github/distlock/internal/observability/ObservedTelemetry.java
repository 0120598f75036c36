package io.github.distlock.internal.observability;

import static java.util.Objects.requireNonNull;

import io.github.distlock.internal.Telemetry;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.SmartInitializingSingleton;

/** Reports each activity as a Micrometer observation, which becomes a timer and a trace span. */
public final class ObservedTelemetry implements Telemetry, SmartInitializingSingleton {
    private final Supplier<ObservationRegistry> registry;
    private final List<Counters> counters = new CopyOnWriteArrayList<>();

    /** Where incidents are counted. */
    interface Counters {
        void increment(String name, String method, String store);
    }

    /** Takes the registry at first use, so that an early bean with a lock does not make it before its handlers. */
    public ObservedTelemetry(Supplier<ObservationRegistry> registry) {
        this.registry = registry;
    }

    /** At the latest now, since the first use may come during shutdown, when a lazy registry cannot be made. */
    @Override
    public void afterSingletonsInstantiated() {
        requireNonNull(registry.get());
    }

    @Override
    public Span start(Activity activity, String method, String store) {
        ObservationRegistry observations = registry.get();
        if (observations.isNoop()) {
            return NONE.start(activity, method, store);
        }
        String name = switch (activity) {
            case LOCK_WAIT -> "distlock.lock.wait";
            case LOCK_HOLD -> "distlock.lock.hold";
            case SCRIPT -> "distlock.script";
            case CHECKOUT -> "distlock.checkout";
        };
        Observation observation = Observation.createNotStarted(name, observations)
                .lowCardinalityKeyValue("method", method)
                .lowCardinalityKeyValue("store", store)
                .lowCardinalityKeyValue("outcome", "none")
                .start();
        return new Span() {
            @Override
            public void end(String outcome) {
                observation.lowCardinalityKeyValue("outcome", outcome).stop();
            }

            @Override
            public <T extends @Nullable Object> T around(Supplier<T> body) {
                Observation.Scope scope = observation.openScope();
                try (scope) {
                    return body.get();
                }
            }
        };
    }

    @Override
    public void count(Incident incident, String method, String store) {
        String name = switch (incident) {
            case LOCK_LOSSES -> "distlock.lock.losses";
            case SCRIPT_ROLLBACKS -> "distlock.script.rollbacks";
            case CHECKOUT_EXPIRIES -> "distlock.checkout.expiries";
        };
        counters.forEach(counter -> counter.increment(name, method, store));
    }

    void countIn(Counters target) {
        counters.add(target);
    }
}
