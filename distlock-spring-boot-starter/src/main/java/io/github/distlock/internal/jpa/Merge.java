package io.github.distlock.internal.jpa;

import static java.time.temporal.ChronoField.NANO_OF_SECOND;
import static org.hibernate.bytecode.enhance.spi.LazyPropertyInitializer.UNFETCHED_PROPERTY;

import java.time.Duration;
import java.time.temporal.Temporal;
import java.util.Collection;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.hibernate.collection.spi.PersistentCollection;
import org.hibernate.event.spi.EventSource;
import org.hibernate.type.BasicType;
import org.hibernate.type.CompositeType;
import org.hibernate.type.Type;
import org.jspecify.annotations.Nullable;

/**
 * Merges three states of an entity by property: the one that was loaded before, the application's, and the database's. An object
 * that the application may refer to stays, and takes the new values.
 */
record Merge(EventSource session) {
    /** Hibernate's own check overlooks the inverse side of an association, and throws for an entity that is new. */
    boolean differs(Type type, @Nullable Object loaded, @Nullable Object now) {
        if (loaded == now) {
            return false;
        } else if (loaded == UNFETCHED_PROPERTY || now == UNFETCHED_PROPERTY) {
            return now != UNFETCHED_PROPERTY && !(now instanceof PersistentCollection<?>);
        } else if (type instanceof CompositeType composite && !type.isAssociationType() && areAlike(loaded, now)) {
            Type[] types = composite.getSubtypes();
            @Nullable Object[] one = partsOf(composite, loaded);
            @Nullable Object[] other = partsOf(composite, now);
            return IntStream.range(0, types.length).anyMatch(i -> differs(types[i], one[i], other[i]));
        }
        return type.isAssociationType() || !type.isSame(loaded, now);
    }

    /** Whether both have changed one property. The same new value counts too, as when each has added 1. */
    boolean conflict(Type[] types, @Nullable Object[] before, @Nullable Object[] mine, @Nullable Object[] theirs) {
        return IntStream.range(0, types.length).anyMatch(i -> conflict(types[i], before[i], mine[i], theirs[i]));
    }

    @Nullable
    Object[] merged(Type[] types, @Nullable Object[] before, @Nullable Object[] mine, @Nullable Object[] theirs) {
        return IntStream.range(0, types.length)
                .mapToObj(i -> merged(types[i], before[i], mine[i], theirs[i]))
                .toArray();
    }

    /** Gives a collection or a map the elements of another. False if it is neither. */
    @SuppressWarnings("unchecked")
    static boolean refill(@Nullable Object kept, @Nullable Object fresh) {
        if (kept instanceof Collection<?> collection && fresh instanceof Collection<?> elements) {
            collection.clear();
            ((Collection<Object>) collection).addAll(elements);
            return true;
        } else if (kept instanceof Map<?, ?> map && fresh instanceof Map<?, ?> entries) {
            map.clear();
            ((Map<Object, Object>) map).putAll(entries);
            return true;
        }
        return false;
    }

    private boolean conflict(Type type, @Nullable Object before, @Nullable Object mine, @Nullable Object theirs) {
        if (isEmbedded(type, before, mine, theirs) && type instanceof CompositeType parts) {
            return conflict(parts.getSubtypes(), partsOf(parts, before), partsOf(parts, mine), partsOf(parts, theirs));
        }
        return differs(type, before, theirs)
                && !isRounded(before, theirs)
                && (differs(type, before, mine) || isAlwaysDirty(type, mine));
    }

    /** A time that this session has written comes back with the precision of its column. */
    private static boolean isRounded(@Nullable Object written, @Nullable Object stored) {
        if (written instanceof Temporal one && stored instanceof Temporal other && one.isSupported(NANO_OF_SECOND)) {
            Duration apart = Duration.between(one, other).abs();
            return LongStream.of(1_000, 1_000_000, 1_000_000_000)
                    .anyMatch(unit ->
                            apart.compareTo(Duration.ofNanos(unit)) < 0 && other.get(NANO_OF_SECOND) % unit == 0);
        }
        return false;
    }

    private @Nullable Object merged(
            Type type, @Nullable Object before, @Nullable Object mine, @Nullable Object theirs) {
        if (isEmbedded(type, before, mine, theirs) && type instanceof CompositeType composite) {
            @Nullable
            Object[] parts = merged(
                    composite.getSubtypes(),
                    partsOf(composite, before),
                    partsOf(composite, mine),
                    partsOf(composite, theirs));
            return composite.replacePropertyValues(mine, parts, session);
        } else if (differs(type, before, mine)) {
            if (before instanceof PersistentCollection<?> replaced) {
                // Its rows must not have changed either.
                replaced.dirty();
            }
            return mine;
        } else if (!differs(type, before, theirs)) {
            return mine;
        }
        try {
            return !type.isAssociationType() && refill(mine, theirs) ? mine : theirs;
        } catch (UnsupportedOperationException unmodifiable) {
            return theirs;
        }
    }

    /** Hibernate keeps no copy of such a value, so nobody knows whether the application has changed it. */
    private boolean isAlwaysDirty(Type type, @Nullable Object value) {
        return type instanceof BasicType<?> && value != UNFETCHED_PROPERTY && type.isDirty(value, value, session);
    }

    private static boolean isEmbedded(
            Type type, @Nullable Object before, @Nullable Object mine, @Nullable Object theirs) {
        return type.isComponentType()
                && type.isMutable()
                && !type.isAssociationType()
                && areAlike(before, mine)
                && areAlike(mine, theirs);
    }

    private static boolean areAlike(@Nullable Object one, @Nullable Object other) {
        return one != null && other != null && one != UNFETCHED_PROPERTY && one.getClass() == other.getClass();
    }

    private @Nullable Object[] partsOf(CompositeType type, @Nullable Object value) {
        return type.getPropertyValues(value, session);
    }
}
