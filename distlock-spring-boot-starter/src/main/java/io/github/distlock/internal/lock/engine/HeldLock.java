package io.github.distlock.internal.lock.engine;

import io.github.distlock.lock.LockType;

/** A lock that this instance holds, as operators see it. */
public record HeldLock(
        String key,
        String store,
        LockType type,
        String method,
        String thread,
        long ageMillis,
        int waiters,
        String owner) {}
