package io.github.distlock.lock;

import java.util.function.Consumer;

/**
 * Runs a piece of work on one instance at a time, for as long as the application runs.
 *
 * <pre>{@code
 * election.lead(LockOptions.key("outbox"), lock -> {
 *     while (!Thread.currentThread().isInterrupted()) {
 *         relayNextBatch();
 *     }
 * });
 * }</pre>
 */
public interface LeaderElection {

    /**
     * Makes this instance a candidate, and returns at once. It competes once the application has started, and for as long as it
     * takes, so {@code waitTime} has no effect.
     *
     * <p>The leader runs the work on a thread of its own, with the guarantees of {@link LockTemplate#run}. The thread is
     * interrupted at a loss, at {@link Leadership#close()} and at shutdown, and the lock is freed as soon as the work returns. An
     * instance whose work has ended, thrown or lost the lock competes again a second later.
     *
     * @throws IllegalArgumentException for {@link LockType#READ}, and for options that the store cannot honour
     */
    Leadership lead(LockOptions options, Consumer<LockHandle> work);
}
