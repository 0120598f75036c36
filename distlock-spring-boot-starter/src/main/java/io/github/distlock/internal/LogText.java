package io.github.distlock.internal;

import java.util.regex.Pattern;

/** Puts the application's text into a message, where it must not begin a line of its own. */
public final class LogText {

    private static final Pattern CONTROLS = Pattern.compile("[\\p{Cc}\\p{Zl}\\p{Zp}]");

    private LogText() {}

    public static String oneLine(String text) {
        return CONTROLS.matcher(text).replaceAll("?");
    }

    public static String quoted(String text) {
        return "'" + oneLine(text) + "'";
    }
}
