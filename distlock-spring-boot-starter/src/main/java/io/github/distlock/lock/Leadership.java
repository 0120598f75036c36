package io.github.distlock.lock;

/** This instance's part in one {@link LeaderElection}. It is safe to use and to close from any thread. */
public interface Leadership extends AutoCloseable {

    /** Whether the work has its lock, and has neither ended nor been told to stop. Makes no network call. */
    boolean isLeader();

    /**
     * Stops competing for good, and interrupts the work. It waits up to {@code distlock.lock.shutdown-timeout} until the work has
     * returned and its lock is free, unless it is called by the work itself. Work that takes longer keeps the lock until it returns.
     */
    @Override
    void close();
}
