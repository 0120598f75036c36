package io.github.distlock.internal.observability;

import io.github.distlock.internal.lock.engine.LockUsage;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;

/** The gauges of holders and waiters, and the counters of losses, rollbacks and expiries. */
public final class LockMeters implements MeterBinder {
    private final LockUsage usage;
    private final ObservedTelemetry telemetry;

    public LockMeters(LockUsage usage, ObservedTelemetry telemetry) {
        this.usage = usage;
        this.telemetry = telemetry;
    }

    @Override
    public void bindTo(MeterRegistry registry) {
        Gauge.builder("distlock.lock.holders", usage, LockUsage::holderCount)
                .description("Locks that this instance holds")
                .register(registry);
        Gauge.builder("distlock.lock.waiters", usage, LockUsage::waiterCount)
                .description("Calls of this instance that wait for a lock")
                .register(registry);
        telemetry.countIn((name, method, store) ->
                registry.counter(name, "method", method, "store", store).increment());
    }
}
