package io.github.distlock.internal.idempotency.result;

import org.jspecify.annotations.Nullable;

/** A result as Redis holds it. It has neither form if it could not be kept. */
@SuppressWarnings("ArrayRecordComponent")
public record StoredResult(byte @Nullable [] json, byte @Nullable [] fields) {

    public static final StoredResult NOT_KEPT = new StoredResult(null, null);

    public boolean isKept() {
        return json != null || fields != null;
    }
}
