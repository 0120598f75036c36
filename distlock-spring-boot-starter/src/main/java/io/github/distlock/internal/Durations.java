package io.github.distlock.internal;

import java.time.Duration;
import org.springframework.boot.convert.DurationStyle;

/** The one rule for durations, in settings and in annotations: a unit or the ISO form, never a bare number. */
public final class Durations {

    private static final Duration LONGEST = Duration.ofDays(3650);

    private Durations() {}

    public static Duration parse(String name, String text) {
        String value = text.strip();
        if (value.matches("[+-]?\\d+") && !value.equals("0")) {
            throw new SetupException(
                    name + " is '" + value + "', which has no unit", "Write '" + value + "ms' or '" + value + "s'");
        }
        Duration duration;
        try {
            duration = DurationStyle.detectAndParse(value);
        } catch (IllegalArgumentException e) {
            throw new SetupException(
                    name + " is '" + value + "', which is not a duration", "Write it like '500ms', '3s' or 'PT1M'", e);
        }
        if (duration.isNegative() || duration.compareTo(LONGEST) > 0) {
            throw new SetupException(
                    name + " is '" + value + "', which is out of range", "Use a duration from 0s to 3650d");
        }
        return duration;
    }

    public static Duration positive(String name, Duration duration) {
        if (duration.toMillis() < 1) {
            throw new SetupException(name + " is too short", "Use at least 1ms");
        }
        return duration;
    }
}
