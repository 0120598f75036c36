/** From the annotation to a store: re-entry, the local queue, leases and loss. */
@NullMarked
package io.github.distlock.internal.lock;

import org.jspecify.annotations.NullMarked;
