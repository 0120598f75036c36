/** Fenced locks: each transaction under one first raises the lock's row in the database. */
@NullMarked
package io.github.distlock.internal.lock.fence;

import org.jspecify.annotations.NullMarked;
