/** Locks on a majority of independent Redis servers. */
@NullMarked
package io.github.distlock.internal.lock.redlock;

import org.jspecify.annotations.NullMarked;
