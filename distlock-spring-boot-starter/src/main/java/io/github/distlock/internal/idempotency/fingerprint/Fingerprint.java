package io.github.distlock.internal.idempotency.fingerprint;

import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What must be equal in a repeat, as the digests of both formats. */
public final class Fingerprint {

    private final String digest;
    private final @Nullable String firstDigest;
    private final Supplier<@Nullable Object> firstRequest;

    /**
     * @param firstRequest the request as the first release sees it
     * @param steady false if that has parts which change between deliveries
     */
    Fingerprint(@Nullable Object request, Supplier<@Nullable Object> firstRequest, boolean steady) {
        Digest walk = new Digest();
        this.digest = walk.of(request);
        this.firstRequest = firstRequest;
        this.firstDigest = steady && walk.isSteadyInFormat1() ? firstDigestOf(firstRequest.get()) : null;
    }

    public static Fingerprint of(@Nullable Object request) {
        return new Fingerprint(request, () -> request, true);
    }

    public String digest() {
        return digest;
    }

    /** Null if the first release cannot compute one, or could compute another for an equal request. */
    public @Nullable String firstDigest() {
        return firstDigest;
    }

    /** Compares a record's digests. The first release stored only the second of them. */
    public boolean matches(String stored, String storedFirst) {
        if (!stored.isEmpty()) {
            return stored.equals(digest);
        }
        return storedFirst.equals(firstDigest != null ? firstDigest : firstDigestOf(firstRequest.get()));
    }

    private static @Nullable String firstDigestOf(@Nullable Object request) {
        try {
            return FirstDigest.of(request);
        } catch (RuntimeException beyondFormat1) {
            return null;
        }
    }
}
