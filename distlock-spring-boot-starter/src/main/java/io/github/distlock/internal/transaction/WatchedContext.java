package io.github.distlock.internal.transaction;

import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/** A Reactor context that shows a watcher each value that is read from it, or from one that is derived from it. */
record WatchedContext(Context values, Consumer<Object> watcher) implements Context {
    @Override
    @SuppressWarnings("TypeParameterUnusedInFormals") // Reactor's signature.
    public <T> T get(Object key) {
        T value = values.get(key);
        watcher.accept(value);
        return value;
    }

    @Override
    public boolean hasKey(Object key) {
        return values.hasKey(key);
    }

    @Override
    public int size() {
        return values.size();
    }

    @Override
    public Stream<Map.Entry<Object, Object>> stream() {
        return values.stream();
    }

    @Override
    public Context put(Object key, Object value) {
        return new WatchedContext(values.put(key, value), watcher);
    }

    @Override
    public Context putAll(ContextView other) {
        return new WatchedContext(values.putAll(other), watcher);
    }

    @Override
    public Context putAllMap(Map<?, ?> other) {
        return new WatchedContext(values.putAllMap(other), watcher);
    }

    @Override
    public Context delete(Object key) {
        return new WatchedContext(values.delete(key), watcher);
    }
}
