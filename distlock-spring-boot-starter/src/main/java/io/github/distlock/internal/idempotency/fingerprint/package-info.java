/** Tells whether two requests are the same. */
@NullMarked
package io.github.distlock.internal.idempotency.fingerprint;

import org.jspecify.annotations.NullMarked;
