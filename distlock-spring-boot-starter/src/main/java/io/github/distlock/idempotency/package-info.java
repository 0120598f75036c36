/** Calls that run once however often they are sent: {@link Idempotent} and {@link IdempotencyTemplate}. */
@NullMarked
package io.github.distlock.idempotency;

import org.jspecify.annotations.NullMarked;
