package io.github.distlock.internal.lock.engine;

/**
 * How long a waiter waits for its key.
 *
 * @param until when a key that is still taken counts as busy
 * @param deadline when the store must have answered
 * @param tentative whether it asks only once, and leaves the waiting to a later waiter
 */
record Wait(long until, long deadline, boolean tentative) {}
