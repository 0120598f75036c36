package io.github.distlock.sample;

import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.LongConsumer;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.awaitility.core.ThrowingRunnable;
import org.openqa.selenium.By;
import org.openqa.selenium.Keys;
import org.openqa.selenium.OutputType;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;

/** Headless Chromium. Elements are named by CSS selectors. */
final class Browser implements AutoCloseable {
    final ChromeDriver driver;

    Browser() {
        ChromeOptions options = new ChromeOptions()
                .setBinary(Programs.find("browser.required", "chromium", "chromium-browser", "google-chrome"))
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
        driver = new ChromeDriver(
                new ChromeDriverService.Builder()
                        .usingDriverExecutable(Programs.find("browser.required", "chromedriver"))
                        .build(),
                options);
    }

    static void eventually(ThrowingRunnable assertions) {
        Awaitility.await()
                .pollInSameThread()
                .atMost(ofMinutes(2))
                .ignoreExceptions()
                .untilAsserted(assertions);
    }

    void open(Instance sample) {
        driver.get(sample.url);
        awaitText("#lock pre", "@DistributedLock(key = \"'stock:' + #sku\")");
    }

    void fill(String selector, Object value) {
        find(selector).clear();
        find(selector).sendKeys(value.toString());
    }

    /** It is clicked at least once, so that the page leaves it alone. */
    void check(String selector, boolean wanted) {
        do {
            find(selector).click();
        } while (find(selector).isSelected() != wanted);
    }

    /** Presses a button with the keyboard, as soon as it is available. */
    void press(String selector) {
        eventually(() -> find(selector + ":not([aria-disabled=true], [aria-busy=true])"));
        find(selector).sendKeys(Keys.ENTER);
    }

    void startRace(int stock, int buyers) {
        fill("[name=stock]", stock);
        fill("[name=buyers]", buyers);
        press("#race button");
    }

    boolean hasFocus(String selector) {
        return driver.switchTo().activeElement().equals(find(selector));
    }

    void awaitText(String selector, String... words) {
        eventually(() -> assertThat(text(selector)).containsSubsequence(words));
    }

    String text(String selector) {
        return find(selector).getText();
    }

    /** A seller's sold, left and oversold units. */
    List<String> figures(String strategy) {
        return Stream.of("sold", "left", "oversold")
                .map(figure -> text("#" + strategy + " [data-figure=" + figure + "]"))
                .toList();
    }

    /** An item's total, and its units that are on sale, held and sold. */
    void awaitBooks(String item, Integer... units) {
        eventually(() -> assertThat(driver.findElements(By.cssSelector("#books [data-item=" + item + "] td")))
                .map(cell -> Integer.valueOf(cell.getText()))
                .containsExactly(units));
    }

    WebElement find(String selector) {
        return driver.findElement(By.cssSelector(selector));
    }

    /** Saves the whole page in {@code target}, and checks that it fits the width. */
    void screenshot(int width, String name) throws IOException {
        LongConsumer resize = height -> driver.executeCdpCommand(
                "Emulation.setDeviceMetricsOverride",
                Map.of("width", width, "height", height, "deviceScaleFactor", 1, "mobile", false));
        resize.accept(600);
        resize.accept((Long) driver.executeScript("return document.documentElement.scrollHeight"));
        assertThat((Long) driver.executeScript("return document.documentElement.scrollWidth"))
                .as("the page's width")
                .isLessThanOrEqualTo(width);
        Files.write(Path.of("target", name + ".png"), driver.getScreenshotAs(OutputType.BYTES));
    }

    @Override
    public void close() {
        driver.quit();
    }
}
