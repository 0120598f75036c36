package io.github.distlock.internal.idempotency;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.github.distlock.idempotency.IdempotencyOptions;
import io.github.distlock.internal.SetupException;
import io.github.distlock.internal.jdbc.JdbcProperties;
import io.github.distlock.internal.method.AnnotatedMethod;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;

/** Chooses a call's store by its name. Only the table needs spring-jdbc. */
public final class RecordStores {
    private final String byDefault;
    private final @Nullable RecordTable table;
    private final boolean enabled;
    private final BeanFactory beans;
    private final Map<String, RecordStore> ofTemplate = new ConcurrentHashMap<>();

    /** @param table null in an application with no spring-jdbc */
    public RecordStores(String byDefault, @Nullable RecordTable table, JdbcProperties jdbc, BeanFactory beans) {
        this.enabled = jdbc.enabled();
        this.byDefault = byDefault;
        this.table = table;
        this.beans = beans;
        if (!enabled && byDefault.equals("jdbc")) {
            throw disabled("distlock.idempotency.store=jdbc");
        }
    }

    /** The name as the options have it. Throws {@link SetupException} if the setting names no store. */
    static String checked(String setting, String name) {
        try {
            return requireNonNull(
                    IdempotencyOptions.of("any", "any").store(name).getStore());
        } catch (IllegalArgumentException e) {
            throw new SetupException(setting + " is '" + name + "'", "Use auto, redis or jdbc", e);
        }
    }

    RecordStore of(AnnotatedMethod method, String attribute, Duration ttl) {
        String name = attribute.isEmpty() ? byDefault : checked("store", attribute);
        RecordTable used = tableOf(name);
        return used == null ? RecordStore.REDIS : JdbcStore.of(used, method, ttl, name.equals("jdbc"));
    }

    RecordStore of(IdempotencyOptions options) {
        String name = requireNonNullElse(options.getStore(), byDefault);
        RecordTable used = tableOf(name);
        if (used != null && !ofTemplate.containsKey(name)) {
            // Not in computeIfAbsent: it may create beans that use the template.
            ofTemplate.putIfAbsent(name, JdbcStore.ofTemplate(used, beans, name.equals("jdbc")));
        }
        return ofTemplate.getOrDefault(name, RecordStore.REDIS);
    }

    private static SetupException disabled(String setting) {
        return new SetupException(
                setting + " needs the database, but distlock.jdbc.enabled is false", "Remove one of them");
    }

    /** Null if that store is Redis alone. */
    private @Nullable RecordTable tableOf(String store) {
        if (store.equals("jdbc") && !enabled) {
            throw disabled("store = \"jdbc\"");
        }
        if (store.equals("jdbc") && table == null) {
            throw new SetupException("store = \"jdbc\" needs spring-jdbc", "Add it, or a starter that brings it");
        }
        return enabled && !store.equals("redis") ? table : null;
    }
}
