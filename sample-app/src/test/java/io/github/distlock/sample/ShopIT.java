package io.github.distlock.sample;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.curator.test.InstanceSpec;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.redisson.Redisson;
import org.redisson.api.RLock;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;

/** Two instances on the first one's Redis. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
@Timeout(300)
class ShopIT {
    private final int port = InstanceSpec.getRandomPort();
    private Instance first;
    private Instance second;

    @BeforeAll
    void start() throws IOException {
        first = new Instance("--redis.embedded.port=" + port, "--redis.password=shared");
        first.post("/stock/reset?units=7");
        second = new Instance("--redis.mode=single", "--redis.address=127.0.0.1:" + port, "--redis.password=shared");
    }

    @AfterAll
    void stop() {
        Stream.of(second, first).filter(Objects::nonNull).forEach(Instance::close);
    }

    @Test
    @org.junit.jupiter.api.Order(1)
    void aSecondInstanceLeavesTheLiveCountAlone() {
        assertThat(second.get("/stock")).contains("\"lock\":7", "\"lua\":7", "\"segmented\":7");
    }

    @ParameterizedTest
    @ValueSource(strings = {"lock", "lua", "segmented"})
    void twoThousandPurchasesSellExactlyAThousandUnits(String strategy) {
        first.post("/stock/reset?units=1000");
        assertThat(sold(2000, i -> (i % 2 == 0 ? first : second).post("/deduct_stock?strategy=" + strategy)))
                .isEqualTo(1000);
        assertThat(second.get("/stock")).contains("\"" + strategy + "\":0");
    }

    @ParameterizedTest
    @ValueSource(strings = {"/redlock?", "/deduct_stock?strategy=zookeeper&"})
    void theOtherStoresStartAtFirstUse(String route) {
        first.post("/stock/reset?units=41");
        assertThat(sold(50, i -> first.post(route + "quantity=2"))).isEqualTo(20);
        assertThat(first.post(route).body()).isEqualTo("{\"sold\":true,\"remaining\":0}");
    }

    @ParameterizedTest
    @CsvSource({
        "/deduct_stock?quantity=0, quantity",
        "/deduct_stock?quantity=many, quantity",
        "/demo/race?stock=1e3&buyers=1, stock must be a whole number",
        "/deduct_stock?strategy=luck, strategy",
        "/stock/reset?units=-1, units",
        "/coupons, user",
        "/orders?user=a, Idempotency-Key",
        "/carts/c?user=a, camera or a battery",
        "/carts/c?user=a&camera=1&seconds=0, seconds",
        "/carts/c?user=a&camera=many, camera",
        "/demo/race?stock=1&buyers=20001, buyers"
    })
    void aBadParameterGetsA400ThatNamesIt(String path, String name) {
        HttpResponse<String> response = first.post(path);
        assertThat(response.statusCode()).isEqualTo(400);
        assertThat(response.body()).contains(name);
    }

    @Test
    void aBusyLockGetsA409AndSellsNothing() {
        first.post("/stock/reset?units=5");
        Config config = new Config().setPassword("shared");
        config.useSingleServer().setAddress("redis://127.0.0.1:" + port);
        RedissonClient other = Redisson.create(config);
        try {
            RLock lock = other.getLock("lock:stock:phone");
            lock.lock();
            try {
                assertThat(second.post("/deduct_stock").statusCode()).isEqualTo(409);
            } finally {
                lock.unlock();
            }
        } finally {
            other.shutdown();
        }
        assertThat(second.post("/deduct_stock").body()).isEqualTo("{\"sold\":true,\"remaining\":4}");
    }

    @Test
    void aUserGetsOneCoupon() {
        assertThat(Stream.of(first, second)
                        .map(instance -> instance.post("/coupons?user=a").body()))
                .containsExactly("{\"result\":\"CLAIMED\"}", "{\"result\":\"ALREADY_CLAIMED\"}");
    }

    @Test
    void anOrderIsPlacedOnceAndRefundedOnce() {
        first.post("/stock/reset?units=5");
        HttpResponse<String> placed = first.post("/orders?user=a&quantity=2", "Idempotency-Key", "k1");
        HttpResponse<String> repeated = second.post("/orders?user=a&quantity=2", "Idempotency-Key", "k1");
        assertThat(List.of(
                        placed.statusCode(),
                        repeated.statusCode(),
                        second.post("/orders?user=a&quantity=3", "Idempotency-Key", "k1")
                                .statusCode()))
                .containsExactly(201, 201, 422);
        assertThat(repeated.body()).isEqualTo(placed.body());
        assertThat(first.get("/stock")).contains("\"segmented\":3");
        String refund = repeated.headers().firstValue("Location").orElseThrow() + "/refund?user=a&quantity=";
        assertThat(first.post(refund + 1).statusCode()).isEqualTo(400);
        assertThat(Stream.of(first, second)
                        .map(instance -> instance.post(refund + 2).body()))
                .containsExactly("{\"refunded\":true}", "{\"refunded\":false}");
        assertThat(first.get("/stock")).contains("\"segmented\":5");
    }

    @Test
    void aCartIsReservedOnOneInstanceAndPaidAndRefundedOnceOnTheOther() {
        String reserve = "/carts/c1?user=a&camera=1&battery=3";
        assertThat(first.post(reserve).body())
                .contains("RESERVED")
                .isEqualTo(second.post(reserve).body());
        assertThat(second.post("/carts/c1/refunds/r?item=battery").statusCode()).isEqualTo(409);
        assertThat(second.post("/carts/c1/pay").body()).contains("CONFIRMED");
        assertThat(Stream.of(first, second)
                        .map(instance -> instance.post("/carts/c1/refunds/r?item=battery&quantity=2")
                                .body()))
                .allMatch(body -> body.contains("\"battery\":1"));
        assertThat(first.post("/carts/c1/refunds/s?item=battery&quantity=2").statusCode())
                .isEqualTo(400);
        assertThat(first.get("/shelf")).contains("\"camera\":9", "\"battery\":29");
        assertThat(second.get("/actuator/distlock/stock?key=battery"))
                .isEqualTo("{\"snapshot\":{\"total\":30,\"available\":29,\"held\":0,\"sold\":1}}");
        assertThat(first.get("/books/battery/movements")).containsSubsequence("OPENING", "SALE", "REFUND");
    }

    @Test
    void theRaceKeepsItsReleasedFields() {
        assertThat(first.post("/demo/race?stock=1&buyers=1").body())
                .contains(Stream.of(
                                "strategy",
                                "stock",
                                "buyers",
                                "served",
                                "sold",
                                "oversold",
                                "failed",
                                "ordersPerSecond",
                                "p99Millis")
                        .map(field -> "\"" + field + "\":")
                        .toList())
                .doesNotContain("figures");
    }

    @Test
    void actuatorShowsHealthTimersAndHeldLocks() {
        second.post("/deduct_stock");
        assertThat(second.get("/actuator/health")).contains("\"redis\":{\"status\":\"UP\"}");
        assertThat(second.get("/actuator/metrics/distlock.lock.hold")).contains("LockSeller.sell");
        assertThat(second.get("/actuator/metrics/distlock.lock.waiters")).contains("VALUE");
        assertThat(second.get("/actuator/distlock")).isEqualTo("{\"locks\":[]}");
    }

    @Test
    void theLocksEndpointIsNotExposedUnlessTheSettingsAskForIt() throws IOException {
        try (Instance plain =
                new Instance("--spring.config.name=none", "--redis.mode=embedded", "--server.address=127.0.0.1")) {
            assertThat(Stream.of("health", "distlock")
                            .map(id -> plain.send("GET", "/actuator/" + id).statusCode()))
                    .containsExactly(200, 404);
        }
    }

    @Test
    @org.junit.jupiter.api.Order(Integer.MAX_VALUE)
    void stoppingLeavesNoServerBehindAndTheOtherInstanceAnswers503() {
        List<ProcessHandle> servers = first.process.descendants().toList();
        first.close();
        assertThat(servers).isNotEmpty().noneMatch(ProcessHandle::isAlive);
        assertThat(Stream.of("lock", "lua", "none")
                        .parallel()
                        .map(strategy -> second.post("/deduct_stock?strategy=" + strategy)
                                .statusCode()))
                .containsOnly(503);
    }

    /** A buyer who is told 409 tries again. */
    static long sold(int purchases, IntFunction<HttpResponse<String>> buy) {
        ExecutorService buyers = Executors.newFixedThreadPool(200);
        List<CompletableFuture<HttpResponse<String>>> answers = IntStream.range(0, purchases)
                .mapToObj(i -> CompletableFuture.supplyAsync(
                        () -> Stream.generate(() -> buy.apply(i))
                                .filter(answer -> answer.statusCode() != 409)
                                .findFirst()
                                .orElseThrow(),
                        buyers))
                .toList();
        buyers.shutdown();
        assertThat(answers)
                .allSatisfy(answer -> assertThat(answer.join().statusCode())
                        .as(answer.join().body())
                        .isEqualTo(200));
        return answers.stream()
                .filter(answer -> answer.join().body().contains("\"sold\":true"))
                .count();
    }
}
