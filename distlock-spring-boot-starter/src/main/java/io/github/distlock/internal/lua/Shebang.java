package io.github.distlock.internal.lua;

import java.util.List;
import java.util.stream.Stream;

/** A script's first line, if that is like {@code #!lua flags=no-writes}. Blank otherwise. */
record Shebang(String line) {
    static final List<String> FLAGS =
            List.of("no-writes", "allow-oom", "allow-stale", "no-cluster", "allow-cross-slot-keys");

    static Shebang of(String source) {
        return new Shebang(source.startsWith("#!") ? source.substring(0, Token.endOfLine(source, 0)) : "");
    }

    boolean forbidsWrites() {
        return line.contains("no-writes");
    }

    /** The words that Redis would refuse. */
    List<String> unknown() {
        return words().filter(word -> !FLAGS.contains(word)).toList();
    }

    /** The line to pass on. Redis 6.2 knows no shebang, so it is blank unless the server itself must apply a flag. */
    String forServer() {
        List<String> known = words().filter(FLAGS::contains).toList();
        return known.stream().allMatch("no-writes"::equals) ? "" : "#!lua flags=" + String.join(",", known);
    }

    private Stream<String> words() {
        return Stream.of(line.split("^#!lua\\b|\\bflags=|[\\s,'\"]")).filter(word -> !word.isEmpty());
    }
}
