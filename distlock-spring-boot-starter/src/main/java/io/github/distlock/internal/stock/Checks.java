package io.github.distlock.internal.stock;

import static java.nio.charset.StandardCharsets.UTF_8;

import org.springframework.util.Assert;
import org.springframework.util.StringUtils;

/** The limits on what callers pass in. */
public final class Checks {
    /** Well within what Lua's numbers count exactly. */
    static final long MAX_UNITS = 1_000_000_000_000_000L;

    private static final int MAX_BYTES = 1024;

    private Checks() {}

    public static void units(String name, long value, long least) {
        Assert.isTrue(
                value >= least && value <= MAX_UNITS,
                () -> name + " must be from " + least + " to " + MAX_UNITS + ", not " + value);
    }

    public static void text(String name, String value) {
        Assert.isTrue(
                StringUtils.hasText(value) && value.getBytes(UTF_8).length <= MAX_BYTES,
                () -> name + " must not be blank or longer than " + MAX_BYTES + " bytes");
        Assert.isTrue(UTF_8.newEncoder().canEncode(value), () -> name + " has half of a surrogate pair");
    }
}
