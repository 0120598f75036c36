package io.github.distlock.internal.idempotency.result;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A result as Redis holds it. It has neither form if it could not be kept. */
@SuppressWarnings("ArrayRecordComponent")
public record StoredResult(byte @Nullable [] json, byte @Nullable [] fields) {

    public static final StoredResult NOT_KEPT = new StoredResult(null, null);

    /** The only name in {@code fields} of a route's result that lacks its hidden text. */
    static final String PARTIAL = "!";

    private static final byte[] PARTIAL_START = ("{\"" + PARTIAL + "\"").getBytes(UTF_8);

    /** Whether a copy of the result can be made from it, and not just of its JSON. */
    public boolean isWhole() {
        return isKept() && !isPartial();
    }

    boolean isPartial() {
        return fields != null && Arrays.mismatch(fields, PARTIAL_START) == PARTIAL_START.length;
    }

    public boolean isKept() {
        return json != null || fields != null;
    }
}
