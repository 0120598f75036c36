/** Locks on one Redis deployment: a single server, a sentinel group or a cluster. */
@NullMarked
package io.github.distlock.internal.lock.redis;

import org.jspecify.annotations.NullMarked;
