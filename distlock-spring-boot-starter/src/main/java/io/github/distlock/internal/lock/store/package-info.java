/** What the engine needs from a place where locks are kept. */
@NullMarked
package io.github.distlock.internal.lock.store;

import org.jspecify.annotations.NullMarked;
