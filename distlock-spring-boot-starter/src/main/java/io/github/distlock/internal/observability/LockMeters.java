package io.github.distlock.internal.observability;

import io.github.distlock.internal.lock.engine.LockEngine;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;

/** The gauges of holders and waiters, and the counters of every feature. */
public record LockMeters(LockEngine engine, ObservedTelemetry telemetry) implements MeterBinder {
    @Override
    public void bindTo(MeterRegistry registry) {
        Gauge.builder(
                        "distlock.lock.holders",
                        engine,
                        own -> own.usage().leases().size())
                .description("Locks that this instance holds")
                .register(registry);
        Gauge.builder(
                        "distlock.lock.waiters",
                        engine,
                        own -> own.usage().waiters().size())
                .description("Calls of this instance that wait for a lock")
                .register(registry);
        telemetry.countIn((name, method, store) ->
                registry.counter(name, "method", method, "store", store).increment());
    }
}
