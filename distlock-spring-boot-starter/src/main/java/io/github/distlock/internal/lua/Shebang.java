package io.github.distlock.internal.lua;

import java.util.List;
import org.springframework.util.Assert;

/** A script's first line, if that is like {@code #!lua flags=no-writes}. Blank otherwise. */
record Shebang(String line) {

    private static final List<String> FLAGS =
            List.of("no-writes", "allow-oom", "allow-stale", "no-cluster", "allow-cross-slot-keys");

    /** Throws {@link IllegalArgumentException} for a line that Redis would refuse. */
    static Shebang of(String script, String source) {
        String line = source.startsWith("#!") ? source.substring(0, Token.endOfLine(source, 0)) : "";
        String flag = "(" + String.join("|", FLAGS) + ")";
        Assert.isTrue(
                line.isEmpty()
                        || line.replaceAll("['\"]", "")
                                .matches("#!lua(\\s+flags=(" + flag + "(," + flag + ")*+)?)*+\\s*"),
                () -> "the script " + script + " begins with '" + line
                        + "', which Redis refuses. After #!lua flags= write any of " + String.join(",", FLAGS));
        return new Shebang(line);
    }

    boolean forbidsWrites() {
        return line.contains("no-writes");
    }

    /** The line to pass on. Redis 6.2 knows no shebang, so it is blank unless the server itself must apply a flag. */
    String forServer() {
        return FLAGS.stream().skip(1).anyMatch(line::contains) ? line : "";
    }
}
