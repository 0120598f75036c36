package io.github.distlock.sample;

import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.LongConsumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.openqa.selenium.By;
import org.openqa.selenium.OutputType;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;

/** Drives the page in headless Chromium, and leaves screenshots in {@code target}. */
@Timeout(300)
class PageIT {
    @Test
    void showsTheOversellAndTheThreeFaultsAtDesktopAndPhoneWidth() throws IOException {
        Optional<File> browser = onPath("chromium", "chromium-browser", "google-chrome");
        Optional<File> driver = onPath("chromedriver");
        if (browser.isEmpty() || driver.isEmpty()) {
            assertThat(Boolean.getBoolean("browser.required"))
                    .as("a browser is required, but there is none")
                    .isFalse();
            Assumptions.abort("The page test needs chromium and chromedriver on PATH");
        }
        ChromeOptions options = new ChromeOptions()
                .setBinary(browser.get())
                .addArguments(
                        "--headless",
                        "--disable-gpu",
                        "--disable-quic",
                        "--no-first-run",
                        "--disable-background-networking",
                        "--disable-component-update",
                        "--disable-sync");
        if (System.getProperty("user.name").equals("root")) {
            options.addArguments("--no-sandbox");
        }
        try (Instance sample = new Instance()) {
            ChromeDriver page = new ChromeDriver(
                    new ChromeDriverService.Builder()
                            .usingDriverExecutable(driver.get())
                            .build(),
                    options);
            try {
                page.get(sample.url);
                race(page);
                breakIt(page);
                assertThat((List<?>)
                                page.executeScript("return performance.getEntriesByType('resource').map(r => r.name)"))
                        .as("what the page loaded")
                        .isNotEmpty()
                        .allSatisfy(address -> assertThat((String) address).startsWith(sample.url + "/"));
                screenshot(page, 1280, "desktop");
                screenshot(page, 375, "phone");
            } finally {
                page.quit();
            }
        }
    }

    private static void race(ChromeDriver page) {
        awaitText(page, "#lock pre", "@DistributedLock(key = \"'stock:' + #sku\")");
        awaitText(page, "#lua pre", "@AtomicLua");
        page.findElement(By.cssSelector("#race button")).click();
        awaitText(page, "#status", "Done");
        for (String strategy : List.of("lock", "lua", "segmented")) {
            assertThat(text(page, "#" + strategy + " [data-figure=sold]")).isEqualTo("1,000");
            assertThat(text(page, "#" + strategy + " [data-figure=oversold]")).isEqualTo("0");
        }
        assertThat(text(page, "#none.oversold small")).contains("a unit that does not exist");
    }

    private static void breakIt(ChromeDriver page) {
        Map.of(
                        "half-way",
                        List.of("15 and is 5.", "15 and is 15."),
                        "endless",
                        List.of("budget of steps", "15 and is 15."),
                        "lost-lock",
                        List.of("accepted", "refused", "LockLostException"))
                .forEach((fault, words) -> {
                    page.findElement(By.cssSelector("[data-fault=" + fault + "] button"))
                            .click();
                    awaitText(page, "[data-fault=" + fault + "] ol", words.toArray(String[]::new));
                });
    }

    private static void screenshot(ChromeDriver page, int width, String name) throws IOException {
        LongConsumer resize = height -> page.executeCdpCommand(
                "Emulation.setDeviceMetricsOverride",
                Map.of("width", width, "height", height, "deviceScaleFactor", 1, "mobile", false));
        resize.accept(600);
        resize.accept((Long) page.executeScript("return document.documentElement.scrollHeight"));
        assertThat((Long) page.executeScript("return document.documentElement.scrollWidth"))
                .as("the page's width")
                .isLessThanOrEqualTo(width);
        Files.write(Path.of("target", name + ".png"), page.getScreenshotAs(OutputType.BYTES));
    }

    private static void awaitText(ChromeDriver page, String selector, String... words) {
        org.awaitility.Awaitility.await()
                .atMost(ofMinutes(2))
                .ignoreExceptions()
                .untilAsserted(() -> assertThat(text(page, selector)).containsSubsequence(words));
    }

    private static String text(ChromeDriver page, String selector) {
        return page.findElement(By.cssSelector(selector)).getText();
    }

    private static Optional<File> onPath(String... programs) {
        return Stream.of(System.getenv("PATH").split(File.pathSeparator))
                .flatMap(folder -> Stream.of(programs).map(program -> new File(folder, program)))
                .filter(File::canExecute)
                .findFirst();
    }
}
