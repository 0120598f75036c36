package io.github.distlock.lock;

import io.github.distlock.internal.CoroutineCallScope;
import kotlin.coroutines.CoroutineContext;

/** {@link LockContext} for Kotlin's coroutines. It is a class of its own, since Kotlin is optional. */
public final class CoroutineLockContext {
    private CoroutineLockContext() {}

    /**
     * Makes the handle current in a coroutine and its children, on whichever threads they run, as {@link LockContext#callWith}
     * does on one thread: {@code withContext(CoroutineLockContext.of(handle)) { ... }}. A {@link DistributedLock} function has
     * this already.
     */
    public static CoroutineContext of(LockHandle handle) {
        return new CoroutineCallScope(handle);
    }
}
