package io.github.distlock.sample;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.stream.Stream;
import org.apache.curator.test.InstanceSpec;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** What the page says while the sample or its Redis is away. */
@Timeout(300)
class PageOutageIT {

    @Test
    void saysWhatIsAwayAndGoesOnWhenItIsBack() throws IOException {
        String port = "--server.port=" + InstanceSpec.getRandomPort();
        try (Browser page = new Browser()) {
            try (Instance sample = new Instance(port, "--distlock.lua.timeout=1s")) {
                page.open(sample);
                stallRedis(page, sample);
                page.fill("[name=seconds]", 900);
                Browser.eventually(() -> {
                    // It does nothing while the last press is under way, or has succeeded.
                    page.find("#reserve").click();
                    assertThat(page.text("#order")).contains("Reserved");
                });
                page.startRace(10_000, 20_000);
                page.awaitText("#status", "Selling");
                sample.frozen(() -> page.awaitText("#trouble", "The sample does not answer"));
                awaitNoTrouble(page);

                sample.redis().destroyForcibly();
                page.awaitText("#trouble", "Redis does not answer");
                page.awaitText("#lock small", "got an error: the store");
                page.press("#pay");
                page.awaitText("#checkout .problem", "The store");
            }
            page.awaitText("#trouble", "The sample does not answer");
            page.press("[data-fault=endless] button");
            page.awaitText("[data-fault=endless] .steps", "The sample did not answer.");
            String countdown = page.text("#countdown");
            Browser.eventually(
                    () -> assertThat(page.text("#countdown")).endsWith("s left").isNotEqualTo(countdown));

            Instance again = new Instance(port);
            try (again) {
                awaitNoTrouble(page);
                page.awaitText("#status", "The race has ended, because the sample was restarted");
                page.awaitText("#order", "There is no cart");
                assertThat(Stream.of("[data-fault=endless] .steps", "#checkout .problem", "#countdown")
                                .map(page::text))
                        .containsOnly("");
                page.startRace(5, 10);
                page.awaitText("#status", "Done");
                assertThat(page.figures("segmented")).containsExactly("5", "0", "0");
            }
        }
    }

    /** The stall outlasts the calls that are under way. */
    private static void stallRedis(Browser page, Instance sample) {
        sample.post("/demo/race?stock=10000&buyers=20000");
        Instance.frozen(sample.redis(), () -> {
            page.awaitText("#trouble", "Redis does not answer");
            page.awaitText("#lua small", "got an error");
        });
        awaitNoTrouble(page);
        page.press("#stop");
        page.awaitText("#status", "Stopped");
        assertThat(page.figures("segmented").stream()
                        .mapToInt(text -> Integer.parseInt(text.replace(",", "")))
                        .sum())
                .as("the units that are sold or left")
                .isEqualTo(10_000);
    }

    private static void awaitNoTrouble(Browser page) {
        Browser.eventually(() -> assertThat(page.text("#trouble")).isEmpty());
    }
}
