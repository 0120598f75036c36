/** Keeps a result in the form, JSON or fields, that is seen to give the same value back. */
@NullMarked
package io.github.distlock.internal.idempotency.result;

import org.jspecify.annotations.NullMarked;
