/** What a repeat owes to the HTTP route or the message listener that it has reached. */
@NullMarked
package io.github.distlock.internal.idempotency.endpoint;

import org.jspecify.annotations.NullMarked;
