package io.github.distlock.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.springframework.util.ClassUtils;
import tools.jackson.databind.ObjectMapper;

@EnabledIfSystemProperty(
        named = "released.jar",
        matches = ".+",
        disabledReason = "It needs the released jar, which .ci/run builds")
class ReleasedPropertiesTest {
    private static final String METADATA = "META-INF/spring-configuration-metadata.json";

    @Test
    void everyReleasedPropertyKeepsItsNameTypeAndDefault() throws IOException {
        URL jar = Path.of(System.getProperty("released.jar")).toUri().toURL();
        try (URLClassLoader released = new URLClassLoader(new URL[] {jar}, null)) {
            assertThat(properties(released))
                    .map(ReleasedPropertiesTest::withNewDefault)
                    .isNotEmpty()
                    .isSubsetOf(properties(getClass().getClassLoader()));
        }
    }

    /** These changes have their lines in CHANGELOG.md. */
    private static String withNewDefault(String property) {
        if (property.startsWith("\"distlock.idempotency.store\"")) {
            return property.replace("\"redis\"", "\"auto\"");
        }
        return property.startsWith("\"distlock.jdbc.initialize-schema\"")
                ? property.replace("\"embedded\"", "\"always\"")
                : property;
    }

    private static List<String> properties(ClassLoader classes) {
        return new ObjectMapper()
                .readTree(classes.getResourceAsStream(METADATA))
                .get("properties")
                .valueStream()
                .map(property -> property.get("name") + " "
                        + typeOf(property.get("type").asString(), classes) + " " + property.get("defaultValue"))
                .toList();
    }

    /** To a user, one of our enums is the values that it takes, whichever package it is in. */
    private static String typeOf(String name, ClassLoader classes) {
        Object[] values = name.startsWith("io.github.distlock")
                ? ClassUtils.resolveClassName(name, classes).getEnumConstants()
                : null;
        return values == null ? name : Arrays.toString(values);
    }
}
