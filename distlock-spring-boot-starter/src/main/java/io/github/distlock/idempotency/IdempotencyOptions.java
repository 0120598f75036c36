package io.github.distlock.idempotency;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.Arrays;
import java.util.Locale;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;
import org.springframework.util.StringUtils;

/**
 * Which call runs once: {@code IdempotencyOptions.of("pay", user + ":" + id).fingerprint(request)}. It is an immutable value.
 * Each method means what the attribute of {@link Idempotent} with the same name means.
 */
public final class IdempotencyOptions {

    private static final int MAX_KEY_BYTES = 1024;
    private static final Duration FOREVER = Duration.ofDays(3650);

    private final String name;
    private final String key;
    private final Duration ttl;
    private final Duration waitTime;
    private final @Nullable Object fingerprint;
    private final @Nullable Predicate<?> unless;
    private final @Nullable String store;

    private IdempotencyOptions(
            String name,
            String key,
            Duration ttl,
            Duration waitTime,
            @Nullable Object fingerprint,
            @Nullable Predicate<?> unless,
            @Nullable String store) {
        this.name = name;
        this.key = key;
        this.ttl = ttl;
        this.waitTime = waitTime;
        this.fingerprint = fingerprint;
        this.unless = unless;
        this.store = store;
    }

    /** The operation's name, and a key of at most 1,024 bytes. Both are plain text, not expressions. */
    public static IdempotencyOptions of(String name, String key) {
        Assert.hasText(name, "The name of an idempotent call must not be null or blank");
        if (!StringUtils.hasText(key)) {
            throw new InvalidIdempotencyKeyException("An idempotency key must not be null or blank");
        }
        if (!UTF_8.newEncoder().canEncode(name + ":" + key)) {
            throw new InvalidIdempotencyKeyException("An idempotency key or its name has half of a surrogate pair");
        }
        if (key.getBytes(UTF_8).length > MAX_KEY_BYTES) {
            throw new InvalidIdempotencyKeyException(
                    "The key of a '" + name + "' request is longer than " + MAX_KEY_BYTES + " bytes");
        }
        return new IdempotencyOptions(name.strip(), key, Duration.ofHours(24), Duration.ZERO, null, null, null);
    }

    /** How long the result is kept. The default is 24 hours. */
    public IdempotencyOptions ttl(Duration ttl) {
        Assert.isTrue(ttl.compareTo(Duration.ofMillis(1)) >= 0, () -> "ttl must be at least 1ms, not " + ttl);
        return new IdempotencyOptions(name, key, capped(ttl), waitTime, fingerprint, unless, store);
    }

    /** How long a repeat waits for the first call to end. The default is zero. */
    public IdempotencyOptions waitTime(Duration waitTime) {
        Assert.isTrue(!waitTime.isNegative(), () -> "waitTime must not be negative, but is " + waitTime);
        return new IdempotencyOptions(name, key, ttl, capped(waitTime), fingerprint, unless, store);
    }

    /** The value that must be equal in a repeat, usually the request. With none, only the key and the user count. */
    public IdempotencyOptions fingerprint(@Nullable Object request) {
        return new IdempotencyOptions(name, key, ttl, waitTime, request, unless, store);
    }

    /** A result that passes this test is not kept, and the key is free again. */
    public <T extends @Nullable Object> IdempotencyOptions unless(Predicate<T> unless) {
        return new IdempotencyOptions(name, key, ttl, waitTime, fingerprint, requireNonNull(unless, "unless"), store);
    }

    /** {@code auto}, {@code redis} or {@code jdbc}. The default is {@code distlock.idempotency.store}. */
    public IdempotencyOptions store(String store) {
        String known = requireNonNull(store, "store").strip().toLowerCase(Locale.ROOT);
        Assert.isTrue(known.matches("auto|redis|jdbc"), () -> "store must be auto, redis or jdbc, not '" + store + "'");
        return new IdempotencyOptions(name, key, ttl, waitTime, fingerprint, unless, known);
    }

    public String getName() {
        return name;
    }

    public String getKey() {
        return key;
    }

    public Duration getTtl() {
        return ttl;
    }

    public Duration getWaitTime() {
        return waitTime;
    }

    /** Null if only the key and the user count. */
    public @Nullable Object getFingerprint() {
        return fingerprint;
    }

    /** Null for {@code distlock.idempotency.unless}. */
    public @Nullable Predicate<?> getUnless() {
        return unless;
    }

    /** Null for the configured default. */
    public @Nullable String getStore() {
        return store;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof IdempotencyOptions options && Arrays.deepEquals(parts(), options.parts());
    }

    @Override
    public int hashCode() {
        return Arrays.deepHashCode(parts());
    }

    /** It leaves out the fingerprint, which may hold a customer's data. */
    @Override
    public String toString() {
        return "'" + name + "' once for '" + key + "', ttl " + ttl + ", waitTime " + waitTime
                + (store == null ? "" : ", store " + store);
    }

    private @Nullable Object[] parts() {
        return new @Nullable Object[] {name, key, ttl, waitTime, fingerprint, unless, store};
    }

    private static Duration capped(Duration duration) {
        return duration.compareTo(FOREVER) > 0 ? FOREVER : duration;
    }
}
