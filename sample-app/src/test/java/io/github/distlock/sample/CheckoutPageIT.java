package io.github.distlock.sample;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Path;
import java.util.Optional;
import org.apache.curator.test.InstanceSpec;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import redis.embedded.RedisServer;

/** The checkout's panel, on a Redis that the test can crash. */
@Timeout(300)
class CheckoutPageIT {
    private static final String REFUND_BATTERY = "#paid [data-item=battery]";

    @TempDir
    Path folder;

    private final int port = InstanceSpec.getRandomPort();
    private RedisServer redis;
    private Browser page;
    private Instance sample;

    @BeforeEach
    void start() throws IOException {
        page = new Browser();
        redis = RedisServer.newRedisServer()
                .bind("127.0.0.1")
                .port(port)
                .setting("dir " + folder)
                .setting("save \"\"")
                .onShutdownForceStop(true)
                .build();
        redis.start();
        sample = new Instance("--redis.mode=single", "--redis.address=127.0.0.1:" + port, "--distlock.lua.timeout=30s");
        page.open(sample);
        page.awaitBooks("camera", 10, 10, 0, 0);
    }

    @AfterEach
    void stop() throws IOException {
        Optional.ofNullable(page).ifPresent(Browser::close);
        Optional.ofNullable(sample).ifPresent(Instance::close);
        if (redis != null) {
            redis.stop();
        }
    }

    @Test
    void takesCartsThroughExpiryPaymentAndRefunds() throws IOException {
        reserve(1, 31, "Too few were on sale for your 31 batteries");
        reserve("1.0", "2e0", "Reserved");
        assertThat(page.text("#countdown")).matches("\\d{3} s left");
        page.awaitBooks("battery", 30, 28, 2, 0);
        page.fill("[name=seconds]", 1);
        page.press("#extend");
        page.awaitText("#order", "Expired");
        page.awaitBooks("battery", 30, 30, 0, 0);
        page.press("#pay");
        page.awaitText("#checkout .problem", "Too late");

        page.fill("[name=user]", "<b>bob</b>");
        reserve(1, 4, "Reserved");
        page.open(sample);
        pay();
        assertThat(page.hasFocus("#pay")).isTrue();
        page.awaitText("#paid", "Paid by <b>bob</b>: 1 camera and 4 batteries.");
        page.screenshot(320, "phone-checkout");
        assertThat((Boolean) page.driver.executeScript("""
                const edge = document.querySelector('#checkout').getBoundingClientRect().right;
                return [...document.querySelectorAll('#checkout *')].every(each => each.getBoundingClientRect().right < edge)"""))
                .as("all of the panel is inside it")
                .isTrue();

        // The paid order outlasts a refused cart and a released one.
        page.fill("[name=user]", "<b>bob</b>");
        reserve(2, 0, "limit: camera");
        reserve(1, 0, "Reserved");
        page.press("#release");
        page.awaitText("#order", "Given up");

        // The second click comes as soon as the first one's refund shows.
        page.driver.executeAsyncScript("""
                const [selector, done] = arguments;
                const click = () => document.querySelector(selector).click();
                new MutationObserver((changes, observer) => {
                  observer.disconnect();
                  click();
                  done();
                }).observe(document.querySelector('#paid span'), { childList: true });
                click();""", REFUND_BATTERY);
        awaitBatteriesOfOrder(3);

        page.driver.executeScript("""
                const real = window.fetch;
                window.fetch = async (path, options) => {
                  const answer = await real(path, options);
                  if (path.includes('/refunds/')) {
                    window.fetch = real;
                    throw new Error('lost');
                  }
                  return answer;
                };""");
        page.press(REFUND_BATTERY);
        page.awaitText("#checkout .problem", "did not answer");
        awaitBatteriesOfOrder(2);
        page.press(REFUND_BATTERY);
        awaitBatteriesOfOrder(2);
        page.press(REFUND_BATTERY);
        awaitBatteriesOfOrder(1);

        reserve(0, 1, "Reserved");
        pay();
        page.press("#paid li:nth-child(2) button");
        page.awaitText("#order", "Refunded in full");
        reserve(0, 1, "Reserved");
        page.awaitText("#paid li:nth-child(2)", "refunded in full");
    }

    @Test
    void theBooksAddUpAfterRedisHasCrashedInMidSale() throws IOException {
        reserve(1, 5, "Reserved");
        pay();
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
            socket.getOutputStream().write("SAVE\r\n".getBytes(UTF_8));
            assertThat(new String(socket.getInputStream().readNBytes(3), UTF_8)).isEqualTo("+OK");
        }
        reserve(0, 20, "Reserved");
        pay();
        reserve(0, 3, "Reserved");
        page.awaitBooks("battery", 30, 2, 3, 25);

        redis.stop();
        redis.start();

        page.awaitText("#order", "There is no cart");
        page.awaitBooks("battery", 30, 5, 0, 25);
        page.awaitText("#paid", "1 camera and 5 batteries", "20 batteries");
        reserve(0, 6, "Too few");
        reserve(0, 5, "Reserved");
        pay();
        page.awaitBooks("battery", 30, 0, 0, 30);
        page.awaitBooks("camera", 10, 9, 0, 1);
    }

    private void reserve(Object cameras, Object batteries, String answer) {
        page.fill("[name=camera]", cameras);
        page.fill("[name=battery]", batteries);
        page.fill("[name=seconds]", 900);
        page.press("#reserve");
        page.awaitText("#order", answer);
    }

    private void pay() {
        page.press("#pay");
        page.awaitText("#order", "Paid");
    }

    /** Once no refund is under way. */
    private void awaitBatteriesOfOrder(int batteries) {
        Browser.eventually(() -> page.find(REFUND_BATTERY + ":not([aria-busy])"));
        assertThat(sample.get("/shelf")).contains("\"battery\":" + (30 - batteries));
        page.awaitText("#paid", "and " + batteries + " batter");
    }
}
