package io.github.distlock.autoconfigure;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.github.distlock.internal.Durations;
import io.github.distlock.internal.SetupException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanUtils;
import org.springframework.boot.context.properties.bind.AbstractBindHandler;
import org.springframework.boot.context.properties.bind.BindContext;
import org.springframework.boot.context.properties.bind.BindException;
import org.springframework.boot.context.properties.bind.BindHandler;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.bind.UnboundConfigurationPropertiesException;
import org.springframework.boot.context.properties.bind.handler.NoUnboundElementsBindHandler;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.UnboundElementsSourceFilter;
import org.springframework.core.env.Environment;
import org.springframework.util.ClassUtils;

/** Both trees of properties, bound and checked. An error names its property. */
final class Settings {
    final RedisProperties redis;
    final DistlockProperties distlock;
    final Binder binder;

    Settings(Environment environment) {
        this.binder = Binder.get(environment);
        this.redis = bind("redis", RedisProperties.class);
        this.distlock = bind("distlock", DistlockProperties.class);
        // Applications keep settings of their own under redis, so only distlock's names are sure to be typos.
        List<String> unknown = unknownNames("distlock", DistlockProperties.class);
        if (!unknown.isEmpty()) {
            throw new SetupException(
                    "There is no property " + String.join(" or ", unknown), "Correct the name, or remove it");
        }
        DistlockProperties.Lock lock = distlock.lock();
        Durations.positive("redis.timeout", redis.timeout());
        Durations.positive("redis.connect-timeout", redis.connectTimeout());
        Durations.positive("distlock.lock.attempt-timeout", lock.attemptTimeout());
        Durations.positive("distlock.lua.timeout", distlock.lua().timeout());
        Durations.positive(
                "distlock.zookeeper.session-timeout", distlock.zookeeper().sessionTimeout());
        atLeast("distlock.lock.watchdog-timeout", lock.watchdogTimeout().toMillis(), 100, "100ms");
        atLeast("distlock.lock.min-replicas", requireNonNullElse(lock.minReplicas(), 0), 0, "0");
        atLeast("distlock.lua.max-steps", distlock.lua().maxSteps(), 100, "100");
        // A record that expired between two sendings of one call would let it run twice.
        atLeast(
                "distlock.lua.receipt-ttl",
                distlock.lua().receiptTtl().toMillis(),
                distlock.lua().timeout().toMillis(),
                "distlock.lua.timeout");
        atLeast(
                "distlock.stock.order-ttl",
                distlock.stock().orderTtl().toMillis(),
                distlock.lua().timeout().toMillis(),
                "distlock.lua.timeout");
        atLeast("redis.database", requireNonNullElse(redis.database(), 0), 0, "0");
        atLeast("redis.pool.min-idle", redis.pool().minIdle(), 1, "1");
        atLeast("redis.pool.size", redis.pool().size(), redis.pool().minIdle(), "redis.pool.min-idle");
        atLeast("redis.pool.subscription-size", redis.pool().subscriptionSize(), 1, "1");
        if (!Set.of("redis", "redlock", "zookeeper").contains(defaultStore())) {
            throw new SetupException(
                    "distlock.lock.store is '" + lock.store() + "'", "Use redis, redlock or zookeeper");
        }
    }

    String defaultStore() {
        return distlock.lock().store().strip().toLowerCase(Locale.ROOT);
    }

    /** Any property, or null if it is blank. */
    @Nullable
    String text(String name) {
        return blankToNull(binder.bind(name, String.class).orElse(null));
    }

    static @Nullable String blankToNull(@Nullable String text) {
        return text == null || text.isBlank() ? null : text;
    }

    /** The names under the prefix that have a value but are none of ours, leaving out environment variables. */
    List<String> unknownNames(String prefix, Class<?> type) {
        try {
            binder.bind(
                    prefix,
                    Bindable.of(type),
                    new Reader(
                            new NoUnboundElementsBindHandler(BindHandler.DEFAULT, new UnboundElementsSourceFilter())));
            return List.of();
        } catch (BindException e) {
            return ((UnboundConfigurationPropertiesException) requireNonNull(e.getCause()))
                    .getUnboundProperties().stream()
                            .filter(property -> !property.getValue().toString().isBlank())
                            .map(property -> property.getName().toString())
                            .toList();
        }
    }

    private <T> T bind(String prefix, Class<T> type) {
        try {
            return binder.bindOrCreate(prefix, Bindable.of(type), new Reader(BindHandler.DEFAULT));
        } catch (BindException e) {
            // Without the cause, whose message has the values.
            throw e.getCause() instanceof SetupException problem
                    ? problem
                    : new SetupException(
                            e.getName() + " could not be read", "Check its form, and the indentation around it");
        }
    }

    private static void atLeast(String name, long value, long least, String spelling) {
        if (value < least) {
            throw new SetupException(name + " is too small", "Make it at least " + spelling);
        }
    }

    /** Applies our rule for durations, and words the binder's errors. */
    private final class Reader extends AbstractBindHandler {
        Reader(BindHandler parent) {
            super(parent);
        }

        @Override
        public @Nullable Object onSuccess(
                ConfigurationPropertyName name, Bindable<?> target, BindContext context, Object result) {
            super.onSuccess(name, target, context, result);
            if (result instanceof String text && text.matches("(?s).*\\$\\{[\\w.-]+}.*")) {
                throw new SetupException(
                        name + " has a ${...} placeholder with no value",
                        "Set the variable, or give a default as in ${NAME:}");
            }
            return result instanceof Duration ? duration(name) : result;
        }

        @Override
        public @Nullable Object onFailure(
                ConfigurationPropertyName name, Bindable<?> target, BindContext context, Exception error)
                throws Exception {
            Class<?> type =
                    ClassUtils.resolvePrimitiveIfNecessary(target.getType().toClass());
            if (error instanceof SetupException || (!BeanUtils.isSimpleValueType(type) && type != Duration.class)) {
                throw error;
            }
            if (type == Duration.class) {
                super.onSuccess(name, target, context, type);
                return duration(name);
            }
            String fix = type.isEnum()
                    ? "Use one of " + Arrays.toString(type.getEnumConstants()).toLowerCase(Locale.ROOT)
                    : type == Boolean.class ? "Use true or false" : "Use a whole number";
            throw new SetupException(name + " is '" + text(name.toString()) + "'", fix);
        }

        /** Under {@code redis} a bare number is milliseconds, as it is for every other Redis client. */
        private Duration duration(ConfigurationPropertyName name) {
            String text = requireNonNullElse(text(name.toString()), "").strip();
            return Durations.parse(
                    name.toString(), name.toString().startsWith("redis.") && text.matches("\\d+") ? text + "ms" : text);
        }
    }
}
