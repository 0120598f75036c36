package io.github.distlock.lock;

import java.time.Duration;
import java.util.List;

/** One call's lock on one or more keys. It is safe to use and to close from any thread. */
public interface LockHandle extends AutoCloseable {

    /** The keys, without the prefix, in the order in which they were taken. */
    List<String> keys();

    /**
     * A number above that of every earlier grant of this key in this store. A resource that refuses writes with a
     * lower token than it has seen is safe from a holder that outlived its lease.
     *
     * @throws IllegalStateException for several keys, several permits or {@link LockType#READ}
     */
    long fencingToken();

    /**
     * The token of one of {@link #keys()}.
     *
     * @throws IllegalStateException for several permits or {@link LockType#READ}
     */
    long fencingToken(String key);

    /** This holder's index, from 0 to one less than the number of permits. No other holder has the same one. */
    int permit();

    /** False once the lock is released, known to be lost, or past its lease. Makes no network call. */
    boolean isHeld();

    /** Runs the callback once, on another thread, if the lock is lost before it is released or is lost already. */
    void onLost(Runnable callback);

    /**
     * Makes the lease last at least this long from now. It never shortens one.
     *
     * @throws LockLostException if the lock is no longer held
     */
    void extend(Duration lease);

    /**
     * Releases the lock; further calls do nothing. It never throws: a loss is logged, and a release that cannot reach
     * the store goes on in the background.
     */
    @Override
    void close();
}
