package io.github.distlock.autoconfigure;

import static java.util.Objects.requireNonNullElse;

import io.github.distlock.internal.SetupException;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.PropertyMatches;
import org.springframework.core.log.LogAccessor;

/** Applications keep settings of their own under {@code redis}, so a name that is not read is refused only if it looks like ours. */
record LookAlikes(PropertyNames properties, List<String> unknown) {
    LookAlikes(PropertyNames properties) {
        this(properties, properties.unknown("redis", List.of(RedisProperties.class)));
    }

    /** For a connection that comes from {@code redis.*}. */
    void refuseNames() {
        for (String name : unknown) {
            if (!isDatabase(name)
                    && (word(name).matches("(use)?(ssl|tls)\\b.*|(ssl|tls)enabled")
                            || near(name).findAny().isPresent())) {
                throw new SetupException(
                        "There is no property " + name + ", but it looks like one that says how to reach Redis",
                        "Correct the name. If the setting is the application's own, rename it");
            }
        }
        if (!unknown.isEmpty()) {
            new LogAccessor(LookAlikes.class)
                    .warn("distlock takes " + unknown + " for the application's own, and does not read them.");
        }
    }

    /** @param connection null for a Redisson file */
    void refuseOtherDatabase(@Nullable Connection connection) {
        for (String name :
                Stream.concat(unknown.stream(), Stream.of("redis.database")).toList()) {
            String number = isDatabase(name)
                    ? requireNonNullElse(properties.text(name), "").strip()
                    : "";
            if (number.matches("\\d{1,9}")
                    && (connection == null || connection.database() != Integer.parseInt(number))) {
                throw new SetupException(
                        name + " is set, but is not read, since the database comes with "
                                + (connection == null ? "redis.config" : connection.source()),
                        "Name the database there. If the setting is the application's own, rename it");
            }
        }
    }

    private static boolean isDatabase(String name) {
        return word(name).matches("(db|database)(index|num|number|no|id)?|index")
                || near(name).anyMatch("database"::equals);
    }

    private static Stream<String> near(String name) {
        String word = word(name);
        return Stream.of(PropertyMatches.forField(word, RedisProperties.class, word.length() < 6 ? 1 : 2)
                .getPossibleMatches());
    }

    private static String word(String name) {
        return name.substring("redis.".length()).replaceAll("[-_]", "");
    }
}
