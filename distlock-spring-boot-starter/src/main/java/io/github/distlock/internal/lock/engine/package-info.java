/** Waiters, holders and leases. The engine reads no clock and does no I/O of its own, so it can be simulated. */
@NullMarked
package io.github.distlock.internal.lock.engine;

import org.jspecify.annotations.NullMarked;
