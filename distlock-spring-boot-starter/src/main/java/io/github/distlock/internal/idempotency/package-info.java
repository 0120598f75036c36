/** Calls that run once for each key, and their stored results. */
@NullMarked
package io.github.distlock.internal.idempotency;

import org.jspecify.annotations.NullMarked;
