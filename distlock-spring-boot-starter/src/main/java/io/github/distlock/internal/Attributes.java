package io.github.distlock.internal;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.Map;
import java.util.function.Supplier;

/** The state that features keep on a call or a transaction, each under a class of its own. */
public final class Attributes {
    private final Map<Class<?>, Object> values = new HashMap<>(4);

    /** The value of that class, which is made if there is none yet. */
    public synchronized <T> T get(Class<T> type, Supplier<T> create) {
        if (!values.containsKey(type)) {
            values.put(type, create.get());
        }
        return type.cast(requireNonNull(values.get(type)));
    }

    public synchronized <T> void put(Class<T> type, T value) {
        values.put(type, value);
    }
}
