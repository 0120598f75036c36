package io.github.distlock.internal.lock;

import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** The application's stores by name, and which of them it relies on. */
public final class LockStores implements AutoCloseable {
    private final Map<String, LockStore> stores;
    private final Set<String> inUse = ConcurrentHashMap.newKeySet();

    /** Takes over the stores. Those that are not yet in use come to be with their first lock. */
    public LockStores(Map<String, LockStore> stores, Set<String> inUse) {
        this.stores = stores;
        this.inUse.addAll(inUse);
    }

    public static String whyMissing(String name) {
        return switch (name) {
            case "redlock" -> "the redlock store needs distlock.redlock.nodes";
            case "zookeeper" ->
                "the zookeeper store needs the dependency org.apache.curator:curator-recipes, and distlock.zookeeper.connect-string or a CuratorFramework bean";
            default -> "there is no store '" + name + "'; the stores are redis, redlock and zookeeper";
        };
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
            throw new IllegalArgumentException(whyMissing(name));
        }
        return store;
    }

    LockStore use(String name) {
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
