package io.github.distlock.internal.idempotency.fingerprint;

import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.util.function.SingletonSupplier;

/** What must be equal in a repeat, as the digests of both formats. */
public final class Fingerprint {

    private final String digest;
    private final boolean steady;

    /** A repeat needs it only for a record of the first release. A first call asks for it with its claim, before the body runs. */
    private final Supplier<Optional<String>> firstDigest;

    /**
     * @param firstRequest the request as the first release sees it
     * @param steady false if that has parts which change between deliveries
     */
    Fingerprint(@Nullable Object request, Supplier<@Nullable Object> firstRequest, boolean steady) {
        Digest walk = new Digest();
        this.digest = walk.of(request);
        this.steady = steady && walk.isSteadyInFormat1();
        this.firstDigest = SingletonSupplier.of(() -> firstDigestOf(firstRequest.get()));
    }

    public static Fingerprint of(@Nullable Object request) {
        return new Fingerprint(request, () -> request, true);
    }

    public String digest() {
        return digest;
    }

    /** Null if the first release cannot compute one, or could compute another for an equal request. */
    public @Nullable String firstDigest() {
        return steady ? firstDigest.get().orElse(null) : null;
    }

    /** Compares a record's digests. The first release stored only the second of them. */
    public boolean matches(String stored, String storedFirst) {
        return stored.isEmpty() ? firstDigest.get().equals(Optional.of(storedFirst)) : stored.equals(digest);
    }

    private static Optional<String> firstDigestOf(@Nullable Object request) {
        try {
            return Optional.of(FirstDigest.of(request));
        } catch (RuntimeException beyondFormat1) {
            return Optional.empty();
        }
    }
}
