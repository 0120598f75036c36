package io.github.distlock.internal.idempotency.fingerprint;

import io.github.distlock.internal.Digests;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Who asks, and what must be equal in a repeat. Both fit the 64 characters that the table has, and can be compared apart. */
public final class Fingerprint {
    private static final int USER_LENGTH = 24;
    private static final int REQUEST_LENGTH = 39;

    private final String user;
    private final String digest;

    /** Null if any request of the user matches. */
    private final @Nullable Earlier earlier;

    /** The request as records of the earlier formats, which know no user, have counted it. */
    record Earlier(Supplier<@Nullable Object> inFormat1, Supplier<@Nullable Object> inFormat2) {}

    /** @param user null if nobody is authenticated */
    Fingerprint(@Nullable String user, @Nullable Object request, @Nullable Earlier earlier) {
        this.user = Digests.of(List.of(new Digest(false).of(user))).substring(0, USER_LENGTH) + ":";
        this.digest =
                this.user + Digests.of(List.of(new Digest(false).of(request))).substring(0, REQUEST_LENGTH);
        this.earlier = earlier;
    }

    public static Fingerprint of(@Nullable String user, @Nullable Object request) {
        return new Fingerprint(user, request, new Earlier(() -> request, () -> request));
    }

    /** With no request, any that the same user has made matches. */
    public static Fingerprint ofTemplate(@Nullable Object request) {
        return request == null ? new Fingerprint(Users.current(), List.of(), null) : of(Users.current(), request);
    }

    public String digest() {
        return digest;
    }

    /** Compares a record's digests. A record of format 1 has only the second of them. */
    public boolean matches(String stored, String storedInFormat1) {
        if (stored.contains(":")) {
            return earlier == null ? stored.startsWith(user) : stored.equals(digest);
        }
        try {
            return earlier == null
                    || (stored.isEmpty()
                            ? Format1Digest.of(earlier.inFormat1().get()).equals(storedInFormat1)
                            : new Digest(true).of(earlier.inFormat2().get()).equals(stored));
        } catch (RuntimeException beyondThatFormat) {
            return false;
        }
    }
}
