package io.github.distlock.internal.lock.store;

import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.UnaryOperator;

/** The application's stores by name, and which of them it relies on. */
public final class LockStores implements AutoCloseable {
    private final Map<String, LockStore> stores;
    private final Set<String> inUse = ConcurrentHashMap.newKeySet();
    private final UnaryOperator<String> whyMissing;

    /**
     * Takes over the stores.
     *
     * @param inUse the stores that are in use from the start; the others come into use with their first lock
     * @param whyMissing what to tell of a name that has no store
     */
    public LockStores(Map<String, LockStore> stores, Set<String> inUse, UnaryOperator<String> whyMissing) {
        this.stores = stores;
        this.inUse.addAll(inUse);
        this.whyMissing = whyMissing;
    }

    public Set<String> names() {
        return stores.keySet();
    }

    public boolean isInUse(String name) {
        return inUse.contains(name);
    }

    public LockStore get(String name) {
        LockStore store = stores.get(name);
        if (store == null) {
            throw new IllegalArgumentException(whyMissing.apply(name));
        }
        return store;
    }

    public LockStore use(String name) {
        if (!inUse.contains(name)) {
            inUse.add(name);
        }
        return get(name);
    }

    @Override
    public void close() {
        stores.values().forEach(LockStore::close);
    }
}
