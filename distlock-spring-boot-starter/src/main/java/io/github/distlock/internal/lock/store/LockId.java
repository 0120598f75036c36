package io.github.distlock.internal.lock.store;

/** A key in a store. */
public record LockId(String store, String prefix, String key) {

    public String storedName() {
        return prefix + key;
    }
}
