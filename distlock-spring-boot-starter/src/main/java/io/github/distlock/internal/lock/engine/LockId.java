package io.github.distlock.internal.lock.engine;

/** A key in a store. */
public record LockId(String store, String key) {}
