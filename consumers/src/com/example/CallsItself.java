package com.example;

import io.github.distlock.lock.DistributedLock;
import io.github.distlock.lock.LockContext;

/** Only weaving can lock this, so with proxies it is refused. */
public class CallsItself {
    public boolean isLockedThroughThis() {
        return isLocked();
    }

    @DistributedLock(key = "'self'")
    public boolean isLocked() {
        return LockContext.find().isPresent();
    }
}
