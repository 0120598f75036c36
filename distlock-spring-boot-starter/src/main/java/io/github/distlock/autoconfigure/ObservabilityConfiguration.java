package io.github.distlock.autoconfigure;

import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.lock.engine.LockEngine;
import io.github.distlock.internal.lock.store.LockStores;
import io.github.distlock.internal.observability.DistlockEndpoint;
import io.github.distlock.internal.observability.EndpointProperties;
import io.github.distlock.internal.observability.LockMeters;
import io.github.distlock.internal.observability.ObservedTelemetry;
import io.github.distlock.internal.observability.StoreHealth;
import io.github.distlock.lock.LockAdmin;
import io.github.distlock.stock.StockAdmin;
import io.micrometer.observation.ObservationRegistry;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.actuate.health.CompositeHealthContributor;
import org.springframework.boot.actuate.health.Health;
import org.springframework.boot.actuate.health.HealthContributor;
import org.springframework.boot.actuate.health.HealthIndicator;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnExpression;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingClass;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.util.function.SingletonSupplier;

/** Observations, meters, health and the endpoint, each where the application has what it needs. */
@Configuration(proxyBeanMethods = false)
@EnableConfigurationProperties(EndpointProperties.class)
class ObservabilityConfiguration {
    @Bean
    ObservedTelemetry distlockTelemetry(ObjectProvider<ObservationRegistry> registry, Scheduler scheduler) {
        return new ObservedTelemetry(
                SingletonSupplier.of(() -> registry.getIfUnique(() -> ObservationRegistry.NOOP)), scheduler);
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "io.micrometer.core.instrument.binder.MeterBinder")
    @Import(LockMeters.class)
    static class WithMeters {}

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "org.springframework.boot.actuate.endpoint.annotation.Endpoint")
    static class WithEndpoint {
        @Bean
        DistlockEndpoint distlockEndpoint(
                LockEngine engine, LockAdmin admin, StockAdmin stock, EndpointProperties endpoint) {
            return new DistlockEndpoint(engine.usage(), admin, stock, endpoint.allowRelease());
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "org.springframework.boot.health.contributor.HealthContributor")
    @ConditionalOnExpression(HEALTH_ENABLED)
    static class WithBoot4Health {
        @Bean
        org.springframework.boot.health.contributor.HealthContributor distlockHealthContributor(LockStores stores) {
            return org.springframework.boot.health.contributor.CompositeHealthContributor.fromMap(
                    StoreHealth.of(stores),
                    store -> (org.springframework.boot.health.contributor.HealthIndicator) () -> {
                        StoreHealth.Report report = store.check();
                        return org.springframework.boot.health.contributor.Health.status(report.status())
                                .withDetails(report.details())
                                .build();
                    });
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "org.springframework.boot.actuate.health.HealthContributor")
    @ConditionalOnMissingClass("org.springframework.boot.health.contributor.HealthContributor")
    @ConditionalOnExpression(HEALTH_ENABLED)
    static class WithBoot3Health {
        @Bean
        HealthContributor distlockHealthContributor(LockStores stores) {
            return CompositeHealthContributor.fromMap(StoreHealth.of(stores), store -> (HealthIndicator) () -> {
                StoreHealth.Report report = store.check();
                return Health.status(report.status())
                        .withDetails(report.details())
                        .build();
            });
        }
    }

    static final String HEALTH_ENABLED =
            "${management.health.distlock.enabled:${management.health.defaults.enabled:true}}";
}
