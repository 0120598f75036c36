package io.github.distlock.internal.lock.fence;

import io.github.distlock.internal.lock.engine.DefaultLockHandle;

/** How the calls of one method are fenced. */
public interface Fencing {
    Fencing NONE = (handle, joins) -> false;

    /**
     * Fences the transactions that begin under a handle that has just been given out.
     *
     * @param joins whether the call works in the thread's open transactions, which are then fenced at once
     * @return whether it is the first to fence any of its keys, so that what was read until now may be stale
     * @throws FenceBusyException if another transaction keeps a row
     */
    boolean begin(DefaultLockHandle handle, boolean joins);
}
