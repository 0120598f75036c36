package io.github.distlock.sample;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.Timeout;
import org.openqa.selenium.WindowType;

/** Uses the page with the keyboard, as a new user would, and leaves screenshots in {@code target}. */
@Timeout(300)
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class PageIT {
    private Browser page;
    private Instance sample;

    @BeforeAll
    void start() throws IOException {
        page = new Browser();
        sample = new Instance();
    }

    @BeforeEach
    void open() {
        page.open(sample);
    }

    @AfterAll
    void stop() {
        Optional.ofNullable(page).ifPresent(Browser::close);
        Optional.ofNullable(sample).ifPresent(Instance::close);
    }

    @Test
    void showsTheOversellAndTheThreeFaultsAtDesktopAndPhoneWidth() throws IOException {
        page.awaitText("#lua pre", "@AtomicLua");
        page.press("#race button");
        page.awaitText("#status", "Done");
        assertThat(List.of("lock", "lua", "segmented")).map(page::figures).containsOnly(List.of("1,000", "0", "0"));
        assertThat(page.text("#none.oversold small")).contains("a unit that does not exist");
        assertThat(page.hasFocus("#race button")).isTrue();

        breakIt("half-way", "15 and is 5.", "15 and is 15.");
        breakIt("endless", "budget of steps", "15 and is 15.");
        breakIt(
                "lost-lock",
                "14 is accepted",
                "11 sold and 14 left, so 10 came",
                "14 is refused",
                "10 sold and 5 left, so 0 came",
                "LockLostException");
        page.awaitText("[data-fault=half-way] .script", "DECRBY", "error('the payment was declined')");
        page.awaitText("[data-fault=endless] .script", "DECRBY", "while true do end");

        assertThat((List<?>)
                        page.driver.executeScript("return performance.getEntriesByType('resource').map(r => r.name)"))
                .as("what the page loaded")
                .isNotEmpty()
                .allSatisfy(address -> assertThat((String) address).startsWith(sample.url + "/"));
        page.screenshot(1280, "desktop");
        page.screenshot(375, "phone");
        page.driver.executeCdpCommand("Emulation.clearDeviceMetricsOverride", Map.of());
    }

    @Test
    void takesACartThroughExpiryPaymentAndRefund() {
        awaitUnits(10, 30, 0, 0);
        page.fill("[name=seconds]", 8);
        page.press("#reserve");
        page.awaitText("#order", "Reserved");
        assertThat(page.text("#countdown")).matches("[0-8] s left");
        awaitUnits(9, 28, 1, 2);
        page.awaitText("#order", "Expired");
        awaitUnits(10, 30, 0, 0);
        page.press("#pay");
        page.awaitText("#checkout .problem", "Too late");

        page.fill("[name=seconds]", 900);
        page.press("#reserve");
        page.awaitText("#order", "Reserved");
        page.open(sample);
        page.press("#pay");
        page.awaitText("#order", "Paid");
        assertThat(page.hasFocus("#pay")).isTrue();
        awaitUnits(9, 28, 1, 2);
        page.press("[data-item=battery] button");
        awaitUnits(9, 29, 1, 1);
        page.press("[data-item=battery] button");
        awaitUnits(9, 30, 1, 0);

        page.fill("[name=camera]", 2);
        page.press("#reserve");
        page.awaitText("#order", "limit: camera");
        page.fill("[name=user]", "<b>bob</b>");
        page.press("#reserve");
        awaitUnits(7, 28, 2, 2);
        page.press("#release");
        page.awaitText("#order", "Given up");
        awaitUnits(9, 30, 0, 0);
    }

    @Test
    void aSecondTabSeesTheRaceAndStopsItAndTheNextOneClearsItsFigures() {
        page.startRace(10_000, 20_000);
        page.awaitText("#status", "Selling");
        String first = page.driver.getWindowHandle();
        page.driver.switchTo().newWindow(WindowType.TAB);
        page.open(sample);
        page.awaitText("#lock small", "of 20,000 buyers");
        page.press("#stop");
        page.awaitText("#status", "Stopped");
        List<Integer> figures = page.figures("segmented").stream()
                .map(text -> Integer.valueOf(text.replace(",", "")))
                .toList();
        assertThat(figures.get(0) + figures.get(1)).isEqualTo(10_000);
        page.driver.close();
        page.driver.switchTo().window(first);
        page.awaitText("#status", "Stopped");

        // The sample is held up, so the servers are still to start for as long as the test looks.
        page.find("[name=allStores]").click();
        sample.frozen(() -> {
            page.startRace(50, 100);
            page.awaitText("#status", "Starting servers");
            assertThat(page.figures("lock")).containsOnly("–");
        });
        page.awaitText("#status", "Done");
        assertThat(List.of("redlock", "zookeeper")).map(page::figures).containsOnly(List.of("50", "0", "0"));
    }

    private void breakIt(String fault, String... words) {
        page.press("[data-fault=" + fault + "] button");
        page.awaitText("[data-fault=" + fault + "] .steps", words);
        assertThat(page.hasFocus("[data-fault=" + fault + "] button")).isTrue();
    }

    /** The cameras and batteries that are on sale, and then those in the cart. */
    private void awaitUnits(Integer... units) {
        Browser.eventually(() -> assertThat(Stream.of(".shelf", ".cart")
                        .flatMap(cell -> Stream.of("camera", "battery")
                                .map(item -> Integer.valueOf(page.text("[data-item=" + item + "] " + cell)))))
                .containsExactly(units));
    }
}
