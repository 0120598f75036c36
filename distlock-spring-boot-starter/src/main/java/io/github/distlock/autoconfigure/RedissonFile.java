package io.github.distlock.autoconfigure;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.distlock.internal.SetupException;
import java.io.IOException;
import java.util.List;
import java.util.regex.Pattern;
import org.redisson.config.Config;
import org.springframework.core.io.ResourceLoader;

/** Reads the Redisson YAML file that {@code redis.config} names. */
final class RedissonFile {
    /** In the words of Redisson 4's parser and of Redisson 3's. Each names the outer properties first. */
    private static final Pattern PROPERTY = Pattern.compile("(?:Cannot create property=|Config\\[\")(\\w+)");

    private static final Pattern LINE = Pattern.compile("line:? (\\d{1,9}), column");

    private RedissonFile() {}

    static Config read(String location, ResourceLoader resources) {
        String yaml;
        try {
            yaml = resources.getResource(location.strip()).getContentAsString(UTF_8);
        } catch (IOException e) {
            throw new SetupException(
                    "redis.config is '" + location + "', which cannot be read",
                    "Give a location such as classpath:redisson.yml or file:config/redisson.yml",
                    e);
        }
        try {
            return Config.fromYAML(yaml);
        } catch (Exception e) {
            // Without the cause, which quotes the lines around the error. They may hold a password.
            throw new SetupException(
                    "redis.config is '" + location + "', "
                            + fault(String.valueOf(e.getMessage()), yaml.lines().toList()),
                    "Check it against your version of Redisson. Redisson 4 reads no retryInterval, for example, and has retryDelay in its place");
        }
    }

    private static String fault(String message, List<String> lines) {
        int near = LINE.matcher(message)
                .results()
                .mapToInt(line -> Integer.parseInt(line.group(1)))
                .max()
                .orElse(0);
        String property = PROPERTY.matcher(message)
                .results()
                .reduce((outer, inner) -> inner)
                .map(name -> name.group(1))
                .orElse(null);
        // The parsers give the line of the value, which may come after that of the name.
        for (int line = Math.min(near, lines.size()); property != null && line > 0; line--) {
            if (lines.get(line - 1).matches("[^#]*\\b" + property + "['\"]?\\s*:.*")) {
                return "and Redisson does not take its " + property + " at line " + line;
            }
        }
        return "which is not a Redisson configuration" + (near > 0 ? " (near line " + near + ")" : "");
    }
}
