package io.github.distlock.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.jar.JarFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import tools.jackson.databind.ObjectMapper;

@EnabledIfSystemProperty(
        named = "released.jar",
        matches = ".+",
        disabledReason = "It needs the released jar, which .ci/run builds")
class ReleasedPropertiesTest {
    private static final String METADATA = "META-INF/spring-configuration-metadata.json";

    @Test
    void everyReleasedPropertyKeepsItsNameTypeAndDefault() throws IOException {
        try (JarFile jar = new JarFile(System.getProperty("released.jar"))) {
            List<String> released = properties(jar.getInputStream(jar.getEntry(METADATA)));
            assertThat(released).isNotEmpty().isSubsetOf(properties(ClassLoader.getSystemResourceAsStream(METADATA)));
        }
    }

    private static List<String> properties(InputStream metadata) {
        return new ObjectMapper()
                .readTree(metadata)
                .get("properties")
                .valueStream()
                .map(property -> property.get("name") + " " + property.get("type") + " " + property.get("defaultValue"))
                .toList();
    }
}
