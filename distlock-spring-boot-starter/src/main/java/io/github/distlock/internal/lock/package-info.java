/** The {@code @DistributedLock} annotation: its description, its aspect, and what carries it out. */
@NullMarked
package io.github.distlock.internal.lock;

import org.jspecify.annotations.NullMarked;
