package io.github.distlock.internal.idempotency.fingerprint;

import io.github.distlock.internal.idempotency.fingerprint.Digest.Computed;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What must be equal in a repeat. Computed fields count only between two requests that have the same ones filled. */
public final class Fingerprint {
    /** Where a digest's parts end: that of the other fields, and that of the computed ones' names. Their values follow. */
    private static final int DATA = 32;

    private static final int NAMES = 48;

    private final String digest;
    private final String ofAllFields;
    private final Supplier<@Nullable Object> inFormat1;

    /** @param inFormat1 the request as a record of format 1 has counted it */
    Fingerprint(@Nullable Object request, Supplier<@Nullable Object> inFormat1) {
        Digest walk = new Digest(Computed.LEFT_OUT);
        String data = walk.of(request);
        this.ofAllFields = walk.metComputed() ? new Digest(Computed.BY_VALUE).of(request) : data;
        this.digest = walk.metComputed()
                ? data.substring(0, DATA)
                        + new Digest(Computed.BY_NAME).of(request).substring(DATA, NAMES)
                        + ofAllFields.substring(NAMES)
                : data;
        this.inFormat1 = inFormat1;
    }

    public static Fingerprint of(@Nullable Object request) {
        return new Fingerprint(request, () -> request);
    }

    public String digest() {
        return digest;
    }

    /** Compares a record's digests. A record of format 1 has only the second of them. */
    public boolean matches(String stored, String storedInFormat1) {
        try {
            return stored.isEmpty() ? Format1Digest.of(inFormat1.get()).equals(storedInFormat1) : matches(stored);
        } catch (RuntimeException beyondFormat1) {
            return false;
        }
    }

    private boolean matches(String stored) {
        return stored.regionMatches(0, digest, 0, NAMES)
                ? stored.equals(digest)
                : stored.regionMatches(0, digest, 0, DATA) || stored.equals(ofAllFields);
    }
}
