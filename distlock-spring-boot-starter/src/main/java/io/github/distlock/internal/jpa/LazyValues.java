package io.github.distlock.internal.jpa;

import io.github.distlock.internal.Types;
import jakarta.persistence.Entity;
import java.util.List;
import org.hibernate.Hibernate;
import org.hibernate.LazyInitializationException;
import org.hibernate.collection.spi.PersistentCollection;
import org.hibernate.proxy.HibernateProxy;
import org.hibernate.proxy.LazyInitializer;
import org.jspecify.annotations.Nullable;

/** Hibernate's proxies and lazy collections. Hibernate need not be there. */
public final class LazyValues {
    private static final boolean HIBERNATE = Types.isPresent("org.hibernate.Hibernate");

    private LazyValues() {}

    /** Whether it is a proxy or a persistent collection, loaded or not. */
    public static boolean isLazy(Object value) {
        return HIBERNATE && (value instanceof HibernateProxy || value instanceof PersistentCollection<?>);
    }

    public static boolean isEntity(Object value) {
        return HIBERNATE && value.getClass().isAnnotationPresent(Entity.class);
    }

    public static boolean isLoaded(Object value) {
        return !HIBERNATE || Hibernate.isInitialized(value);
    }

    /** False for a lazy value whose session has ended. */
    public static boolean tryToLoad(Object value) {
        try {
            if (!isLoaded(value)) {
                Hibernate.initialize(value);
            }
            return true;
        } catch (RuntimeException e) {
            // A catch clause for it would need Hibernate to be there.
            if (e instanceof LazyInitializationException) {
                return false;
            }
            throw e;
        }
    }

    /** The entity behind a loaded proxy, or else the value itself. */
    public static Object unwrap(Object loaded) {
        return HIBERNATE ? Hibernate.unproxy(loaded) : loaded;
    }

    /** The entity's name and id, if the value is a proxy. */
    public static @Nullable List<Object> identityOf(Object value) {
        LazyInitializer proxy = HIBERNATE ? HibernateProxy.extractLazyInitializer(value) : null;
        return proxy == null ? null : List.of(proxy.getEntityName(), proxy.getInternalIdentifier());
    }
}
