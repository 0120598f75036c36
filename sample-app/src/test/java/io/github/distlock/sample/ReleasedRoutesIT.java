package io.github.distlock.sample;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import tools.jackson.databind.ObjectMapper;

@Timeout(300)
@EnabledIfSystemProperty(
        named = "released.sample",
        matches = ".+",
        disabledReason = "It needs the released sample, which .ci/run builds")
class ReleasedRoutesIT {
    @Test
    void everyReleasedRouteIsStillServed() throws IOException {
        assertThat(routes(Path.of(System.getProperty("released.sample"))))
                .contains("{POST [/deduct_stock]}")
                .isSubsetOf(routes(Instance.JAR));
    }

    /** Each route's method and path, as the running sample reports them. */
    private static List<String> routes(Path jar) throws IOException {
        try (Instance sample = new Instance(jar, "--management.endpoints.web.exposure.include=mappings,distlock")) {
            return new ObjectMapper().readTree(sample.get("/actuator/mappings")).findValuesAsString("predicate");
        }
    }
}
