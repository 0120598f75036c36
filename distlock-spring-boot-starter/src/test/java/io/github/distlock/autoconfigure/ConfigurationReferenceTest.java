package io.github.distlock.autoconfigure;

import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

class ConfigurationReferenceTest {
    @Test
    void theManualListsEveryPropertyOfTheMetadataWithItsDefault() throws IOException {
        tools.jackson.databind.JsonNode metadata = new tools.jackson.databind.ObjectMapper()
                .readTree(getClass().getResourceAsStream("/META-INF/spring-configuration-metadata.json"));
        Map<String, String> declared = new TreeMap<>();
        metadata.get("properties").forEach(property -> {
            assertThat(property.path("description").asString())
                    .as("the description of %s", property.get("name"))
                    .isNotBlank();
            declared.put(
                    property.get("name").asString(),
                    property.path("defaultValue").asString(""));
        });
        Map<String, String> documented = Pattern.compile(
                        "(?m)^\\| `((?:redis|distlock|management)\\.[\\w.-]+)` \\| ?(?:`(.*?)`)?")
                .matcher(Files.readString(Path.of("../docs/reference/configuration.md")))
                .results()
                .collect(Collectors.toMap(row -> row.group(1), row -> requireNonNullElse(row.group(2), "")));
        assertThat(documented).isNotEmpty().containsExactlyInAnyOrderEntriesOf(declared);
    }
}
