package io.github.distlock.internal.jpa;

import static org.hibernate.bytecode.enhance.spi.LazyPropertyInitializer.UNFETCHED_PROPERTY;

import java.util.List;
import java.util.stream.IntStream;
import org.hibernate.Hibernate;
import org.hibernate.LockMode;
import org.hibernate.engine.spi.EntityEntry;
import org.hibernate.engine.spi.EntityKey;
import org.hibernate.engine.spi.PersistenceContext;
import org.hibernate.engine.spi.SelfDirtinessTracker;
import org.hibernate.engine.spi.Status;
import org.hibernate.event.spi.EventSource;
import org.hibernate.persister.entity.EntityPersister;
import org.hibernate.type.Type;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/**
 * One entity in a session, which can be read again into the same object. Its collections stay its own, as {@link LoadedCollection}s.
 *
 * <p>{@code Session.refresh} cannot serve. It drops unwritten changes, replaces collections and embedded objects, fetches lazy
 * collections that cascade however large they are, and marks the transaction for rollback when a row is gone.
 */
final class LoadedEntity {
    private final EventSource session;
    private final PersistenceContext context;
    private final Object entity;
    private final EntityEntry entry;
    private final EntityPersister persister;

    LoadedEntity(EventSource session, Object entity, EntityEntry entry) {
        this.session = session;
        this.context = session.getPersistenceContextInternal();
        this.entity = entity;
        this.entry = entry;
        this.persister = entry.getPersister();
    }

    String name() {
        return ClassUtils.getShortName(persister.getEntityName());
    }

    /** False while its insert or delete is pending, for a reference that has not been read yet, and once its row is gone. */
    boolean isStored() {
        return (entry.getStatus() == Status.MANAGED || entry.getStatus() == Status.READ_ONLY)
                && entry.isExistsInDatabase()
                && Hibernate.isInitialized(entity)
                && context.getEntity(entry.getEntityKey()) == entity;
    }

    /**
     * Gives it the row's values, and keeps its unwritten changes. If the row is gone, the session no longer finds it, but still
     * tries to write a change, which fails.
     *
     * @return false if the row has changed where the entity has, which leaves the entity as it was
     */
    boolean readAgain() {
        // Hibernate keeps no earlier state of what is read-only.
        boolean readOnly = entry.getStatus() == Status.READ_ONLY;
        @Nullable Object[] mine = persister.getValues(entity);
        @Nullable Object[] before = readOnly ? mine : entry.getLoadedState();
        ignoreSyntheticProperties(before, mine);
        EntityKey key = entry.getEntityKey();
        Object proxy = context.getProxy(key);
        context.removeEntityHolder(key);
        context.removeEntry(entity);
        if (persister.load(entry.getId(), entity, LockMode.NONE, session) == null) {
            restoreEntry();
            return true;
        }
        if (proxy != null) {
            context.addProxy(key, proxy);
        }
        context.getEntry(entity).setLockMode(entry.getLockMode());
        if (persister.isMutable()) {
            session.setReadOnly(entity, readOnly);
        }
        Merge merge = new Merge(session);
        Type[] types = persister.getPropertyTypes();
        @Nullable Object[] theirs = persister.getValues(entity);
        List<String> changed = IntStream.range(0, types.length)
                .filter(i -> merge.differs(types[i], before[i], mine[i]))
                .mapToObj(i -> persister.getPropertyNames()[i])
                .toList();
        // A version says that any two changes of the row conflict.
        boolean outdated = !changed.isEmpty()
                && persister.isVersioned()
                && !persister.getVersionType().isEqual(entry.getVersion(), persister.getVersion(entity));
        // No other transaction can have changed a row that this one has written.
        boolean merges =
                entry.getLockMode() == LockMode.WRITE || (!outdated && !merge.conflict(types, before, mine, theirs));
        if (!merges) {
            context.removeEntry(entity);
            restoreEntry();
        }
        @Nullable Object[] values = merges ? merge.merged(types, before, mine, theirs) : mine;
        for (int i = 0; i < values.length; i++) {
            if (values[i] != theirs[i] && values[i] != UNFETCHED_PROPERTY) {
                persister.setValue(entity, i, values[i]);
            }
        }
        if (entity instanceof SelfDirtinessTracker enhanced) {
            changed.forEach(enhanced::$$_hibernate_trackChange);
        }
        return merges;
    }

    private void restoreEntry() {
        context.addEntry(
                entity,
                entry.getStatus(),
                entry.getLoadedState(),
                entry.getRowId(),
                entry.getId(),
                entry.getVersion(),
                entry.getLockMode(),
                true,
                persister,
                false);
    }

    /** Hibernate adds properties for an id class or a parent's key. They hold no state, so they keep the loaded one. */
    private void ignoreSyntheticProperties(@Nullable Object[] loaded, @Nullable Object[] values) {
        for (int i = 0; i < values.length; i++) {
            if (persister.getPropertyNames()[i].startsWith("_") && !persister.getPropertyUpdateability()[i]) {
                values[i] = loaded[i];
            }
        }
    }
}
