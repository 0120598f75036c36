package io.github.distlock.internal.jpa;

import java.io.Serializable;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.hibernate.collection.spi.PersistentCollection;
import org.hibernate.engine.spi.CollectionKey;
import org.hibernate.engine.spi.EntityEntry;
import org.hibernate.engine.spi.PersistenceContext;
import org.hibernate.event.spi.EventSource;
import org.hibernate.metamodel.mapping.EmbeddableValuedModelPart;
import org.hibernate.persister.collection.CollectionPersister;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.interceptor.SimpleKey;
import org.springframework.util.ClassUtils;
import org.springframework.util.StringUtils;

/**
 * A collection of an entity that has been loaded, and can be read again into the same object.
 *
 * @param edited whether it had unwritten changes before its members were read again
 */
record LoadedCollection(
        EventSource session, PersistentCollection<?> kept, CollectionPersister persister, Object key, boolean edited) {
    static List<LoadedCollection> allOf(EventSource session) {
        List<LoadedCollection> found = new ArrayList<>();
        session.getPersistenceContextInternal()
                .forEachCollectionEntry(
                        (collection, entry) -> {
                            CollectionPersister persister = entry.getLoadedPersister();
                            if (collection.wasInitialized() && persister != null && entry.getLoadedKey() != null) {
                                boolean edited = entry.getSnapshot() != null && !collection.equalsSnapshot(persister);
                                found.add(new LoadedCollection(
                                        session, collection, persister, entry.getLoadedKey(), edited));
                            }
                        },
                        false);
        return found;
    }

    String name() {
        return ClassUtils.getShortName(persister.getOwnerEntityPersister().getEntityName()) + "."
                + StringUtils.unqualify(persister.getRole());
    }

    /** False if both it and its rows have changed, or it is an array whose length has. That leaves it as it was. */
    boolean readAgain() {
        PersistenceContext context = session.getPersistenceContextInternal();
        Object owner = kept.getOwner();
        EntityEntry owners = owner == null ? null : context.getEntry(owner);
        if (owners == null || !new LoadedEntity(session, owner, owners).isStored()) {
            return true;
        }
        Serializable before = kept.getStoredSnapshot();

        PersistentCollection<?> fresh = persister.getCollectionSemantics().instantiateWrapper(key, persister, session);
        Object array = persister.isArray() ? persister.getAttributeMapping().getValue(owner) : null;
        detach(kept);
        try {
            fresh.setOwner(owner);
            context.addUninitializedCollection(persister, fresh, key);
            fresh.forceInitialization();
            Serializable now = fresh.getStoredSnapshot();
            detach(fresh);
            fresh.setSnapshot(key, persister.getRole(), before);
            attach(fresh);
            if (before != null && fresh.equalsSnapshot(persister)) {
                return true;
            } else if (edited || kept.isDirty()) {
                return persister.isInverse() && !persister.hasIndex() && mergeMembers(before, fresh, now);
            }
            if (!Merge.refill(kept, withKeptElements(fresh)) && !refillArray(fresh.getValue())) {
                return false;
            }
            kept.setSnapshot(key, persister.getRole(), now);
            kept.clearDirty();
            return true;
        } finally {
            detach(fresh);
            attach(kept);
            if (persister.isArray() && fresh.wasInitialized()) {
                // Loading has given the owner another array, also in its loaded state.
                context.removeCollectionHolder(fresh.getValue());
                persister.getAttributeMapping().setValue(owner, array);
                if (owners.getLoadedState() != null) {
                    owners.getLoadedState()[persister.getAttributeMapping().getStateArrayPosition()] = kept.getValue();
                }
            }
        }
    }

    /** The session compares it with the snapshot that it has now. */
    private void attach(PersistentCollection<?> collection) {
        collection.setCurrentSession(session);
        session.getPersistenceContextInternal().addInitializedDetachedCollection(persister, collection);
    }

    /** The members have rows of their own, which may have been written already. It keeps the application's additions and removals. */
    private boolean mergeMembers(@Nullable Serializable before, PersistentCollection<?> fresh, Serializable now) {
        Object loaded = before instanceof Map<?, ?> ofSet ? ofSet.values() : before;
        if (!(kept instanceof Collection<?> mine
                && fresh instanceof Collection<?> theirs
                && loaded instanceof Collection<?> earlier)) {
            return false;
        }
        Set<Object> wanted = identities(mine);
        Set<Object> known = identities(earlier);
        Set<Object> stored = identities(theirs);
        List<Object> members = Stream.<Object>concat(
                        theirs.stream().filter(member -> wanted.contains(member) || !known.contains(member)),
                        mine.stream().filter(member -> !known.contains(member) && !stored.contains(member)))
                .toList();
        if (!identities(members).equals(wanted)) {
            Merge.refill(kept, members);
        }
        kept.setSnapshot(key, persister.getRole(), now);
        return true;
    }

    private static Set<Object> identities(Collection<?> members) {
        Set<Object> identities = Collections.newSetFromMap(new IdentityHashMap<>());
        identities.addAll(members);
        return identities;
    }

    private void detach(PersistentCollection<?> collection) {
        PersistenceContext context = session.getPersistenceContextInternal();
        collection.unsetSession(session);
        context.removeCollectionEntry(collection);
        context.removeCollectionByKey(new CollectionKey(persister, key));
    }

    /** An embedded element has no identity but its values, and the application may refer to one that is still there. */
    private Object withKeptElements(PersistentCollection<?> fresh) {
        if (!(persister.getAttributeMapping().getElementDescriptor() instanceof EmbeddableValuedModelPart embedded)) {
            return fresh;
        }
        Map<SimpleKey, List<Object>> known = new HashMap<>();
        (kept instanceof Map<?, ?> map ? map.values() : kept instanceof Collection<?> elements ? elements : List.of())
                .forEach(element -> known.computeIfAbsent(
                                new SimpleKey(embedded.disassemble(element, session)), absent -> new ArrayList<>())
                        .add(element));
        UnaryOperator<@Nullable Object> same = element -> {
            List<Object> equal = known.get(new SimpleKey(embedded.disassemble(element, session)));
            return equal == null || equal.isEmpty() ? element : equal.remove(equal.size() - 1);
        };
        if (fresh instanceof Map<?, ?> entries) {
            Map<Object, @Nullable Object> copy = new LinkedHashMap<>();
            entries.forEach((index, element) -> copy.put(index, same.apply(element)));
            return copy;
        }
        return fresh instanceof Collection<?> elements
                ? elements.stream().map(same).toList()
                : fresh;
    }

    private boolean refillArray(Object fresh) {
        int length = Array.getLength(fresh);
        if (length != Array.getLength(kept.getValue())) {
            return false;
        }
        System.arraycopy(fresh, 0, kept.getValue(), 0, length);
        return true;
    }
}
