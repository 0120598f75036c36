/** Calls that run once however often they are sent: {@link Idempotent}. */
@NullMarked
package io.github.distlock.idempotency;

import org.jspecify.annotations.NullMarked;
