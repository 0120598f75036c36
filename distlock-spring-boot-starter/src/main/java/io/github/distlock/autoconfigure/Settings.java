package io.github.distlock.autoconfigure;

import static java.util.Objects.requireNonNullElse;

import io.github.distlock.internal.Durations;
import io.github.distlock.internal.SetupException;
import io.github.distlock.internal.idempotency.RecordStores;
import java.lang.management.ManagementFactory;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.core.env.Environment;

/** Both trees of properties. Those under {@code distlock} are checked here, and an error names its property. */
final class Settings {
    private static final int MAX_INSTANCE_NAME = 255;

    private final RedisSettings redis;
    private final DistlockProperties distlock;
    private final PropertyReader properties;

    Settings(Environment environment) {
        this.properties = new PropertyReader(environment);
        this.redis = new RedisSettings(properties);
        Map<String, SetupException> problems = new LinkedHashMap<>();
        this.distlock = properties.bind("distlock", DistlockProperties.class, (name, value) -> {}, problems);
        throwFirst(problems);
        List<String> unknown = properties.unknownNames("distlock", DistlockProperties.class);
        if (!unknown.isEmpty()) {
            throw new SetupException(
                    "There is no property " + String.join(" or ", unknown), "Correct the name, or remove it");
        }
        DistlockProperties.Lock lock = distlock.lock();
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
        if (StoreType.named(defaultStore()).isEmpty()) {
            throw new SetupException("distlock.lock.store is '" + lock.store() + "'", "Use " + StoreType.names("or"));
        }
        idempotencyStore();
        if (requireNonNullElse(distlock.instanceName(), "").length() > MAX_INSTANCE_NAME) {
            throw new SetupException(
                    "distlock.instance-name is too long",
                    "Use at most " + MAX_INSTANCE_NAME + " characters, since each lock stores it");
        }
        Durations.positive("distlock.jdbc.fence-ttl", distlock.jdbc().fenceTtl());
        // It becomes part of each statement, and PostgreSQL cuts a name off after 63 characters.
        if (!tablePrefix().matches("([A-Za-z_]\\w{0,62}\\.)?([A-Za-z_]\\w{0,39})?")) {
            throw new SetupException(
                    "distlock.jdbc.table-prefix is '" + distlock.jdbc().tablePrefix() + "'",
                    "Use up to 40 letters, digits and underscores, with no digit first, and if you like a schema and a dot before them");
        }
    }

    RedisSettings redis() {
        return redis;
    }

    DistlockProperties distlock() {
        return distlock;
    }

    /** For the properties that are not ours. */
    PropertyReader properties() {
        return properties;
    }

    /** By default the JVM's own name, which is its process id and its host. */
    String instanceName() {
        String name = blankToNull(distlock.instanceName());
        return name == null ? ManagementFactory.getRuntimeMXBean().getName() : name.strip();
    }

    String defaultStore() {
        return distlock.lock().store().strip().toLowerCase(Locale.ROOT);
    }

    String idempotencyStore() {
        return RecordStores.checked(
                "distlock.idempotency.store", distlock.idempotency().store());
    }

    String tablePrefix() {
        return distlock.jdbc().tablePrefix().strip();
    }

    static @Nullable String blankToNull(@Nullable String text) {
        return text == null || text.isBlank() ? null : text;
    }

    static void throwFirst(Map<String, SetupException> problems) {
        if (!problems.isEmpty()) {
            throw problems.values().iterator().next();
        }
    }

    static void atLeast(String name, long value, long least, String spelling) {
        if (value < least) {
            throw new SetupException(name + " is too small", "Make it at least " + spelling);
        }
    }
}
