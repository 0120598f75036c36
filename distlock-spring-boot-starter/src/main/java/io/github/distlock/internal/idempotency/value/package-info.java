/** What stored results and fingerprints both need to know of a value: its fields, its text or its parts. */
@NullMarked
package io.github.distlock.internal.idempotency.value;

import org.jspecify.annotations.NullMarked;
