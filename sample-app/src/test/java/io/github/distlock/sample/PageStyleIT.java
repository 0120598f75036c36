package io.github.distlock.sample;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class PageStyleIT {

    @Test
    void thePagePassesTheFormatterAndTheLinter() throws Exception {
        Process biome = new ProcessBuilder(
                        Programs.find("biome.required", "biome").getPath(), "ci", "--error-on-warnings", "--colors=off")
                .redirectErrorStream(true)
                .start();
        String report = new String(biome.getInputStream().readAllBytes(), UTF_8);
        assertThat(biome.waitFor()).as(report).isZero();
    }
}
