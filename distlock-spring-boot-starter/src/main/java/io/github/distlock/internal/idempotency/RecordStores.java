package io.github.distlock.internal.idempotency;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.github.distlock.idempotency.IdempotencyOptions;
import io.github.distlock.internal.SetupException;
import io.github.distlock.internal.jdbc.JdbcProperties;
import io.github.distlock.internal.method.AnnotatedMethod;
import java.time.Duration;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.util.function.SingletonSupplier;

/** Chooses a call's store by its name. Only {@code jdbc} needs spring-jdbc. */
public final class RecordStores {
    private final String byDefault;
    private final @Nullable RecordTable table;
    private final boolean enabled;
    private final Supplier<RecordStore> templatesJdbc;

    /** @param table null in an application with no spring-jdbc */
    public RecordStores(String byDefault, @Nullable RecordTable table, JdbcProperties jdbc, BeanFactory beans) {
        this.enabled = jdbc.enabled();
        this.byDefault = byDefault;
        this.table = table;
        this.templatesJdbc = SingletonSupplier.of(() -> JdbcStore.ofTemplate(table(), beans));
        if (!enabled && isJdbc(null)) {
            throw disabled("distlock.idempotency.store=jdbc");
        }
    }

    /** The name as the options have it. Throws {@link SetupException} if the setting names no store. */
    static String checked(String setting, String name) {
        try {
            return requireNonNull(
                    IdempotencyOptions.of("any", "any").store(name).getStore());
        } catch (IllegalArgumentException e) {
            throw new SetupException(setting + " is '" + name + "'", "Use redis or jdbc", e);
        }
    }

    RecordStore of(AnnotatedMethod method, String name, Duration ttl) {
        return isJdbc(name.isEmpty() ? null : checked("store", name))
                ? JdbcStore.of(table(), method, ttl)
                : RecordStore.REDIS;
    }

    RecordStore of(IdempotencyOptions options) {
        return isJdbc(options.getStore()) ? templatesJdbc.get() : RecordStore.REDIS;
    }

    private boolean isJdbc(@Nullable String name) {
        return requireNonNullElse(name, byDefault).equals("jdbc");
    }

    private static SetupException disabled(String setting) {
        return new SetupException(
                setting + " needs the database, but distlock.jdbc.enabled is false", "Remove one of them");
    }

    private RecordTable table() {
        if (!enabled) {
            throw disabled("store = \"jdbc\"");
        }
        if (table == null) {
            throw new SetupException("store = \"jdbc\" needs spring-jdbc", "Add it, or a starter that brings it");
        }
        return table;
    }
}
