package io.github.distlock.lock;

import kotlin.coroutines.CoroutineContext;
import kotlinx.coroutines.ThreadContextElementKt;

/** {@link LockContext} for Kotlin's coroutines. It is a class of its own, since Kotlin is optional. */
public final class CoroutineLockContext {

    private CoroutineLockContext() {}

    /**
     * Makes the handle current in a coroutine and its children, on whichever threads they run, as {@link LockContext#callWith}
     * does on one thread: {@code withContext(CoroutineLockContext.of(handle)) { ... }}. A {@link DistributedLock} function has
     * this already.
     */
    public static CoroutineContext of(LockHandle handle) {
        return ThreadContextElementKt.asContextElement(LockContext.CURRENT, handle);
    }
}
