package io.github.distlock.internal.lock.store;

import io.github.distlock.internal.LogText;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Makes one instance's owner ids, and reads any instance's. An id is {@code <instance>@<since>@<serial>}, so the store has all
 * that an operator asks for in the one field that it needs anyway. The serial alone is unique.
 *
 * <p>The numbers are in base 36, since Redis keeps a hash compact only while its fields have at most 64 bytes.
 */
public final class OwnerIds {

    private static final Pattern ID = Pattern.compile("(.+)@([0-9a-z]{1,10})@([^@]+)", Pattern.DOTALL);

    private final String instance;
    private final String tag;
    private final LongSupplier wallClock;
    private final AtomicLong count = new AtomicLong();

    /**
     * What an id of ours tells.
     *
     * @param since in milliseconds of the epoch
     */
    public record Parts(String instance, long since, String serial) {}

    /** @param random a number that no other instance has, since two may have one name */
    public OwnerIds(String instance, long random, LongSupplier wallClock) {
        this.instance = instance;
        this.tag = Long.toUnsignedString(random, Character.MAX_RADIX) + "-";
        this.wallClock = wallClock;
    }

    public String newSerial() {
        return tag + Long.toString(count.incrementAndGet(), Character.MAX_RADIX);
    }

    /** The serial's id, if it is granted a lock now. */
    public String stamp(String serial) {
        return instance + "@" + Long.toString(wallClock.getAsLong(), Character.MAX_RADIX) + "@" + serial;
    }

    /** Empty for the owner of another library, or of format 1. */
    public static Optional<Parts> parse(String owner) {
        Matcher id = ID.matcher(owner);
        return id.matches()
                ? Optional.of(new Parts(id.group(1), Long.parseLong(id.group(2), Character.MAX_RADIX), id.group(3)))
                : Optional.empty();
    }

    /** Whose the owner is, as the end of a sentence. */
    public String describe(String owner) {
        return parse(owner)
                .map(id ->
                        id.serial().startsWith(tag) ? describeOwn() : "the instance " + LogText.quoted(id.instance()))
                .orElseGet(() -> "an unknown instance, as the owner " + LogText.quoted(owner));
    }

    public String describeOwn() {
        return "this instance, " + LogText.quoted(instance);
    }
}
