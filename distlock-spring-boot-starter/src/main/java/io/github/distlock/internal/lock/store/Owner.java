package io.github.distlock.internal.lock.store;

import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;

/** One owner of one lock in a store. It acquires the lock once, and releases it once if it was granted. */
public interface Owner {

    /**
     * Waits for the lock until {@code waitUntil}, and ends by {@code deadline}. Empty means busy. Unless it ends in a
     * grant, the owner removes whatever it may have left in the store, however late that takes effect.
     */
    CompletableFuture<Optional<Grant>> acquire(long waitUntil, long deadline);

    /** The id under which it was granted the lock. */
    String id();

    /** After {@link #acquire} has found the lock busy, the id of an owner that had it. Blank if the store named none. */
    String rival();

    /** Makes {@link #acquire} end soon, although it may still end in a grant. After that end it does nothing. */
    void withdraw();

    /**
     * Makes the lease last at least this long, and gives the instant until which that is certain. Empty means that the
     * lock is gone; a failure, that the store could not tell. A lease of 0 only asks.
     */
    CompletableFuture<OptionalLong> renew(long lease);

    /** Frees the lock after {@code keep}. Never fails: what cannot be done now goes on in the background. */
    CompletableFuture<Release> release(long keep);

    /** After a release that was awaited, hints that the next holder has come and gone. The listener may never run. */
    default void afterSuccessor(Runnable listener) {}

    /** For a store that learns of a loss without being asked. */
    default void onLost(Runnable listener) {}

    /**
     * A lock that the store has given.
     *
     * @param spareTokens how many numbers above the token no other grant will get, and so how often it may be handed on
     * @param validUntil the instant until which no other owner can get it
     */
    record Grant(long token, int spareTokens, int permit, long validUntil) {}

    /** How a release went. */
    enum Release {
        /** Done, or left to the background. */
        DONE,
        /** Done, and other instances are waiting for the lock. */
        AWAITED,
        /** The store says that the lock was no longer ours. */
        NOT_HELD
    }
}
