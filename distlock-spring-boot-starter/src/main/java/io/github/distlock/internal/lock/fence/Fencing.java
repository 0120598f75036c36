package io.github.distlock.internal.lock.fence;

import io.github.distlock.internal.lock.engine.DefaultLockHandle;

/** How the calls of one method are fenced. */
public interface Fencing {
    Fencing NONE = handle -> false;

    /**
     * Fences the thread's open transactions, and those that will begin, for a handle that has just been given out.
     *
     * @return whether it is the first to fence any of its keys, so that what was read until now may be stale
     * @throws FenceBusyException if another transaction keeps a row
     */
    boolean begin(DefaultLockHandle handle);
}
