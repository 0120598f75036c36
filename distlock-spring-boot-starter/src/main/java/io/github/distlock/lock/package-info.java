/** Locks that are shared between instances: {@link DistributedLock} and {@link LockTemplate}. */
@NullMarked
package io.github.distlock.lock;

import org.jspecify.annotations.NullMarked;
