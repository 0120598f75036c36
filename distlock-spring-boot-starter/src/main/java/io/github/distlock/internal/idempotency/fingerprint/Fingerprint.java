package io.github.distlock.internal.idempotency.fingerprint;

import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What must be equal in a repeat. */
public final class Fingerprint {
    private final String digest;
    private final Supplier<@Nullable Object> inFormat1;

    /** @param inFormat1 the request as a record of format 1 has counted it */
    Fingerprint(@Nullable Object request, Supplier<@Nullable Object> inFormat1) {
        this.digest = new Digest().of(request);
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
            return stored.isEmpty() ? Format1Digest.of(inFormat1.get()).equals(storedInFormat1) : stored.equals(digest);
        } catch (RuntimeException beyondFormat1) {
            return false;
        }
    }
}
