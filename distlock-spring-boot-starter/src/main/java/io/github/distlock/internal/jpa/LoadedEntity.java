package io.github.distlock.internal.jpa;

import static org.hibernate.bytecode.enhance.spi.LazyPropertyInitializer.UNFETCHED_PROPERTY;

import java.util.ArrayList;
import java.util.List;
import org.hibernate.Hibernate;
import org.hibernate.LockMode;
import org.hibernate.collection.spi.PersistentCollection;
import org.hibernate.engine.spi.CollectionEntry;
import org.hibernate.engine.spi.EntityEntry;
import org.hibernate.engine.spi.EntityKey;
import org.hibernate.engine.spi.PersistenceContext;
import org.hibernate.engine.spi.Status;
import org.hibernate.event.internal.EvictVisitor;
import org.hibernate.event.spi.EventSource;
import org.hibernate.persister.entity.EntityPersister;
import org.hibernate.type.CollectionType;
import org.hibernate.type.CompositeType;
import org.hibernate.type.Type;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/**
 * One entity in a session, which can be read again into the same object.
 *
 * <p>{@code Session.refresh} cannot serve. It cascades to entities that have changes, fetches lazy collections that
 * cascade however large they are, and marks the transaction for rollback when a row is gone.
 */
final class LoadedEntity {

    private final EventSource session;
    private final PersistenceContext context;
    private final Object entity;
    private final EntityEntry entry;
    private final EntityPersister persister;
    private List<String> loadedCollections = List.of();

    LoadedEntity(EventSource session, Object entity, EntityEntry entry) {
        this.session = session;
        this.context = session.getPersistenceContextInternal();
        this.entity = entity;
        this.entry = entry;
        this.persister = entry.getPersister();
    }

    String typeName() {
        return ClassUtils.getShortName(persister.getEntityName());
    }

    /** False while its insert or delete is pending, and for a reference that has not been read yet. */
    boolean isStored() {
        return (entry.getStatus() == Status.MANAGED || entry.getStatus() == Status.READ_ONLY)
                && entry.isExistsInDatabase()
                && Hibernate.isInitialized(entity);
    }

    /** Whether reading it again would lose something. Hibernate keeps no earlier state of what is read-only. */
    boolean isChanged() {
        Object[] loaded = entry.getLoadedState();
        return (loaded != null && differs(persister.getPropertyTypes(), loaded, ownValues(loaded)))
                || collections().stream().anyMatch(this::isChanged);
    }

    /** False if its row is gone, which leaves it detached. */
    boolean readAgain() {
        loadedCollections = collections().stream()
                .filter(PersistentCollection::wasInitialized)
                .map(PersistentCollection::getRole)
                .toList();
        EntityKey key = entry.getEntityKey();
        LockMode lockMode = entry.getLockMode();
        boolean readOnly = entry.getStatus() == Status.READ_ONLY;
        Object proxy = context.getProxy(key);
        context.removeEntityHolder(key);
        new EvictVisitor(session, entity).process(entity, persister);
        context.removeEntry(entity);
        if (persister.load(entry.getId(), entity, LockMode.NONE, session) == null) {
            return false;
        }
        if (proxy != null) {
            context.addProxy(key, proxy);
        }
        context.getEntry(entity).setLockMode(lockMode);
        if (persister.isMutable()) {
            session.setReadOnly(entity, readOnly);
        }
        return true;
    }

    /** The application may count on a collection that it has loaded, even after the session has closed. */
    void loadCollectionsAgain() {
        collections().stream()
                .filter(collection -> loadedCollections.contains(collection.getRole()))
                .forEach(Hibernate::initialize);
    }

    /** Hibernate adds properties for an id class or a parent's key. They hold no state, so they keep the loaded one. */
    private Object[] ownValues(Object[] loaded) {
        Object[] values = persister.getValues(entity);
        for (int i = 0; i < values.length; i++) {
            if (persister.getPropertyNames()[i].startsWith("_") && !persister.getPropertyUpdateability()[i]) {
                values[i] = loaded[i];
            }
        }
        return values;
    }

    private boolean differs(Type[] types, @Nullable Object[] loaded, @Nullable Object[] now) {
        for (int i = 0; i < types.length; i++) {
            if (loaded[i] != now[i] && differs(types[i], loaded[i], now[i])) {
                return true;
            }
        }
        return false;
    }

    /** Hibernate's own check overlooks the inverse side of an association, and throws for an entity that is new. */
    private boolean differs(Type type, @Nullable Object loaded, @Nullable Object now) {
        if (loaded == UNFETCHED_PROPERTY || now == UNFETCHED_PROPERTY) {
            return now != UNFETCHED_PROPERTY && !(now instanceof PersistentCollection<?>);
        }
        if (type.isAssociationType()) {
            return true;
        }
        return (type instanceof CompositeType parts && loaded != null && now != null)
                ? differs(
                        parts.getSubtypes(),
                        parts.getPropertyValues(loaded, session),
                        parts.getPropertyValues(now, session))
                : type.isDirty(loaded, now, session);
    }

    private boolean isChanged(PersistentCollection<?> collection) {
        CollectionEntry known = context.getCollectionEntry(collection);
        return collection.isDirty()
                || known == null
                || known.getLoadedPersister() == null
                || (collection.wasInitialized()
                        && known.getSnapshot() != null
                        && !collection.equalsSnapshot(known.getLoadedPersister()));
    }

    private List<PersistentCollection<?>> collections() {
        List<PersistentCollection<?>> found = new ArrayList<>();
        collect(persister.getPropertyTypes(), persister.getValues(entity), found);
        return found;
    }

    private void collect(Type[] types, @Nullable Object[] values, List<PersistentCollection<?>> found) {
        for (int i = 0; i < types.length; i++) {
            Object value = types[i] instanceof CollectionType array && array.isArrayType()
                    ? context.getCollectionHolder(values[i])
                    : values[i];
            if (value instanceof PersistentCollection<?> collection) {
                found.add(collection);
            } else if (value != null && value != UNFETCHED_PROPERTY && types[i].isComponentType()) {
                CompositeType parts = (CompositeType) types[i];
                collect(parts.getSubtypes(), parts.getPropertyValues(value, session), found);
            }
        }
    }
}
