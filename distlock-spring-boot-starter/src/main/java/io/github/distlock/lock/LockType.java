package io.github.distlock.lock;

/** Whom a lock excludes. Owners that ask for different types on one key never hold it together. */
public enum LockType {
    /** One holder. The fastest type; waiters of different instances are served in no fixed order. */
    EXCLUSIVE,
    /** One holder; first come, first served across instances. */
    FAIR,
    /** Shared with other readers. A reader waits behind the writers that came before it. */
    READ,
    /** One holder, whom a stream of readers cannot starve. */
    WRITE
}
