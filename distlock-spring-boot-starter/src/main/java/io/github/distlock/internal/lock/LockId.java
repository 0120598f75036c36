package io.github.distlock.internal.lock;

/** A key in a store. */
record LockId(String store, String key) {}
