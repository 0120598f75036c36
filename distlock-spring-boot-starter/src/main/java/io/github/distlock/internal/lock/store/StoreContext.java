package io.github.distlock.internal.lock.store;

import io.github.distlock.internal.Scheduler;
import java.time.Duration;

/**
 * What every store is made with.
 *
 * @param attemptTimeout how long one request may take
 */
public record StoreContext(OwnerIds ids, Duration attemptTimeout, Scheduler scheduler) {}
