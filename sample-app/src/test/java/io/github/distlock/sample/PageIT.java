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
import org.openqa.selenium.By;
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
        page.check("[name=allStores]", false);
    }

    @AfterAll
    void stop() {
        Optional.ofNullable(page).ifPresent(Browser::close);
        Optional.ofNullable(sample).ifPresent(Instance::close);
    }

    @Test
    void showsTheOversellAndTheFaultsAtDesktopAndPhoneWidth() throws IOException {
        page.awaitText("#lua pre", "@AtomicLua");
        page.startRace(1000, 3000);
        page.awaitText("#lock small", "3,000 of 3,000");
        page.awaitText("#status", "Done");
        assertThat(List.of("lock", "lua", "segmented")).map(page::figures).containsOnly(List.of("1,000", "0", "0"));
        assertThat(page.text("#none.oversold small")).contains("a unit that does not exist");
        assertThat(page.hasFocus("#race button")).isTrue();

        breakIt(
                "crash",
                "Lua seller sells 140 units, so 40 came",
                "ledger's seller sells 100 units, so 0 came",
                "a total of 100, with 0 on sale, 0 held and 100 sold");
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
        page.screenshot(320, "phone");
        page.driver.executeCdpCommand("Emulation.clearDeviceMetricsOverride", Map.of());
    }

    @Test
    void marksUnitsFromNowhereThoughNoBuyerIsOneTooManyAndKeepsTheFormAfterAReload() {
        page.fill("[name=stock]", "1.1e3");
        page.fill("[name=buyers]", "1100.0");
        page.press("#race button");
        page.awaitText("#lock small", "1,100 of 1,100");
        page.awaitText("#status", "Done");

        List<String> none = page.figures("none");
        assertThat(none.get(0)).isEqualTo("1,100");
        assertThat(none.get(2)).isEqualTo(none.get(1));
        assertThat(page.text("#none.oversold small")).contains(none.get(1) + " unit", "came from nowhere");
        assertThat(page.driver.findElements(By.cssSelector(".oversold"))).hasSize(1);

        page.open(sample);
        Browser.eventually(() -> assertThat(Stream.of("stock", "buyers")
                        .map(name -> page.find("[name=" + name + "]").getDomProperty("value")))
                .containsOnly("1100"));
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
        page.check("[name=allStores]", true);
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
}
