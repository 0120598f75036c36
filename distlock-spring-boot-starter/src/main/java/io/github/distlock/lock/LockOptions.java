package io.github.distlock.lock;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
import org.springframework.core.log.LogFormatUtils;
import org.springframework.util.Assert;

/**
 * What to lock, and how: {@code LockOptions.key("stock:42").waitTime(Duration.ofSeconds(1))}. It is an immutable
 * value. Each method means what the attribute of {@link DistributedLock} with the same name means.
 */
public final class LockOptions {
    private static final int MAX_KEYS = 1000;
    private static final int MAX_KEY_BYTES = 1024;
    private static final int MAX_PERMITS = 10_000;
    private static final Duration FOREVER = Duration.ofDays(3650);

    private final List<String> keys;
    private final @Nullable Duration waitTime;
    private final @Nullable Duration leaseTime;
    private final Duration minHoldTime;
    private final LockType type;
    private final int permits;
    private final @Nullable String store;
    private final boolean fenced;

    private LockOptions(
            List<String> keys,
            @Nullable Duration waitTime,
            @Nullable Duration leaseTime,
            Duration minHoldTime,
            LockType type,
            int permits,
            @Nullable String store,
            boolean fenced) {
        this.keys = keys;
        this.waitTime = waitTime;
        this.leaseTime = leaseTime;
        this.minHoldTime = minHoldTime;
        this.type = type;
        this.permits = permits;
        this.store = store;
        this.fenced = fenced;
    }

    /** One key of at most 1,024 bytes. It is plain text, not an expression. */
    public static LockOptions key(String key) {
        return keys(Collections.singletonList(key));
    }

    /** Up to 1,000 keys, taken all or none. Order and repeats do not matter. */
    public static LockOptions keys(Collection<String> keys) {
        for (String key : keys) {
            Assert.hasText(key, "A lock key must not be null or blank");
            Assert.isTrue(UTF_8.newEncoder().canEncode(key), "A lock key has half of a surrogate pair");
            Assert.isTrue(
                    key.getBytes(UTF_8).length <= MAX_KEY_BYTES,
                    () -> "A lock key may have at most " + MAX_KEY_BYTES + " bytes: "
                            + LogFormatUtils.formatValue(key, true));
        }
        List<String> sorted = List.copyOf(keys.size() == 1 ? keys : new TreeSet<>(keys));
        Assert.notEmpty(sorted, "A lock needs at least one key, but the collection is empty");
        Assert.isTrue(
                sorted.size() <= MAX_KEYS,
                () -> "One call may lock at most " + MAX_KEYS + " keys, not " + sorted.size());
        return new LockOptions(sorted, null, null, Duration.ZERO, LockType.EXCLUSIVE, 1, null, true);
    }

    /** How long to wait; zero tries once. */
    public LockOptions waitTime(Duration waitTime) {
        return new LockOptions(
                keys, checked("waitTime", waitTime, 0), leaseTime, minHoldTime, type, permits, store, fenced);
    }

    /** A fixed lease in place of a renewed one. */
    public LockOptions leaseTime(Duration leaseTime) {
        return new LockOptions(
                keys, waitTime, checked("leaseTime", leaseTime, 1), minHoldTime, type, permits, store, fenced);
    }

    /** Keeps the keys taken for this long after the grant. */
    public LockOptions minHoldTime(Duration minHoldTime) {
        return new LockOptions(
                keys, waitTime, leaseTime, checked("minHoldTime", minHoldTime, 0), type, permits, store, fenced);
    }

    /** Whom the lock excludes. */
    public LockOptions type(LockType type) {
        return new LockOptions(
                keys, waitTime, leaseTime, minHoldTime, requireNonNull(type, "type"), permits, store, fenced);
    }

    /** How many may hold the key at once, up to 10,000. */
    public LockOptions permits(int permits) {
        Assert.isTrue(
                permits >= 1 && permits <= MAX_PERMITS,
                () -> "permits must be from 1 to " + MAX_PERMITS + ", not " + permits);
        return new LockOptions(keys, waitTime, leaseTime, minHoldTime, type, permits, store, fenced);
    }

    /** {@code redis}, {@code redlock} or {@code zookeeper}. */
    public LockOptions store(String store) {
        Assert.hasText(store, "store must not be blank");
        String name = store.strip().toLowerCase(Locale.ROOT);
        return new LockOptions(keys, waitTime, leaseTime, minHoldTime, type, permits, name, fenced);
    }

    /** Whether the database refuses the transactions of a holder that has been overtaken, as it does by default. */
    public LockOptions fenced(boolean fenced) {
        return new LockOptions(keys, waitTime, leaseTime, minHoldTime, type, permits, store, fenced);
    }

    /** The distinct keys, in the order in which they are taken. */
    public List<String> getKeys() {
        return keys;
    }

    /** Null for the configured default. */
    public @Nullable Duration getWaitTime() {
        return waitTime;
    }

    /** Null for a renewed lease. */
    public @Nullable Duration getLeaseTime() {
        return leaseTime;
    }

    public Duration getMinHoldTime() {
        return minHoldTime;
    }

    public LockType getType() {
        return type;
    }

    public int getPermits() {
        return permits;
    }

    /** Null for the configured default. */
    public @Nullable String getStore() {
        return store;
    }

    public boolean isFenced() {
        return fenced;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof LockOptions options && parts().equals(options.parts());
    }

    @Override
    public int hashCode() {
        return parts().hashCode();
    }

    /** Names the options that differ from the defaults. */
    @Override
    public String toString() {
        return type + " lock on " + keys
                + (waitTime == null ? "" : ", waitTime " + waitTime)
                + (leaseTime == null ? "" : ", leaseTime " + leaseTime)
                + (minHoldTime.isZero() ? "" : ", minHoldTime " + minHoldTime)
                + (permits == 1 ? "" : ", permits " + permits)
                + (store == null ? "" : ", store " + store)
                + (fenced ? "" : ", not fenced");
    }

    private List<?> parts() {
        return Arrays.asList(keys, waitTime, leaseTime, minHoldTime, type, permits, store, fenced);
    }

    /** Caps the value, so that "wait for ever" does not overflow a clock in nanoseconds. */
    private static Duration checked(String name, Duration value, long minMillis) {
        Assert.isTrue(
                value.compareTo(Duration.ofMillis(minMillis)) >= 0,
                () -> name + " must be at least " + minMillis + "ms, not " + value);
        return value.compareTo(FOREVER) > 0 ? FOREVER : value;
    }
}
