package io.github.distlock.compatibility;

import static io.github.distlock.stock.DeductResult.ALREADY_DEDUCTED;
import static io.github.distlock.stock.DeductResult.CANCELLED;
import static io.github.distlock.stock.DeductResult.DEDUCTED;
import static io.github.distlock.stock.DeductResult.LIMIT_REACHED;
import static io.github.distlock.stock.DeductResult.SOLD_OUT;
import static io.github.distlock.testing.Conditions.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.fail;

import io.github.distlock.idempotency.RequestInProgressException;
import io.github.distlock.idempotency.RequestMismatchException;
import io.github.distlock.idempotency.ResultUnavailableException;
import io.github.distlock.lock.LockHandle;
import io.github.distlock.lock.LockHolder;
import io.github.distlock.lock.LockOptions;
import io.github.distlock.lock.LockType;
import io.github.distlock.stock.CheckoutTemplate;
import io.github.distlock.stock.OrderStatus;
import io.github.distlock.stock.StockAdmin;
import io.github.distlock.stock.StockOptions;
import io.github.distlock.stock.StockOrder;
import io.github.distlock.stock.StockTemplate;
import io.github.distlock.testing.App;
import io.github.distlock.testing.Cluster;
import io.github.distlock.testing.Deployment;
import io.github.distlock.testing.Pool;
import io.github.distlock.testing.RedisProcess;
import io.github.distlock.testing.ServerDependent;
import io.github.distlock.testing.SqlServer;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.http.ResponseEntity;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.messaging.support.GenericMessage;
import org.springframework.util.MimeType;

/** Today's code carries on with all that {@link FixtureWriter} left in Redis when it ran on each release. */
class StoredKeysIT {
    @ParameterizedTest
    @CsvSource({"1, single", "1, cluster", "2, single", "2, cluster"})
    void opensWhole(int format, String topology) throws Exception {
        try (Deployment servers = topology.equals("cluster") ? new Cluster(false) : Deployment.of(topology)) {
            List<RedisProcess> masters =
                    servers.servers().stream().map(RedisProcess.class::cast).toList();
            try (App app = new App(servers, Payments.class, "distlock.lock.shutdown-timeout=0")) {
                new Fixture(format, topology).loadKeys(masters);
                aCrashedCallRunsOnceItsLockHasEnded(app.get(Payments.class), masters);
                locksAreHonouredAndCanBeFreed(app, format);
                permitsAreNotGivenTwice(app);
                aReceiptAnswers(app);
                resultsAreReplayed(app.get(Payments.class), format);
                ordersAreRemembered(app.stock());
                if (format >= 2) {
                    cartsGoOn(app);
                }
                List<String> items = format >= 2 ? List.of("phone", "case", "tea") : List.of("phone", "case");
                assertThat(items).allMatch(app.stock()::delete);
                assertThat(servers.leftovers()).noneMatch(key -> key.matches("distlock:(stock:item|segments):.*"));
            }
        }
    }

    @ParameterizedTest
    @CsvSource({"1, single", "1, cluster", "2, single", "2, cluster"})
    @ServerDependent
    void aLedgerAdoptsItsStockWhole(int format, String topology) throws Exception {
        try (Deployment servers = topology.equals("cluster") ? new Cluster(false) : Deployment.of(topology);
                SqlServer database = SqlServer.h2();
                Pool pool = new Pool(database.url(), 4, true);
                App app = new App(
                        servers,
                        App.NO_DATA_LOSS,
                        "distlock.lua.timeout=60s",
                        App.bean(JdbcTransactionManager.class, new JdbcTransactionManager(pool)))) {
            new Fixture(format, topology)
                    .loadKeys(servers.servers().stream()
                            .map(RedisProcess.class::cast)
                            .toList());

            ordersAreRemembered(app.stock());
            if (format >= 2) {
                cartsGoOn(app);
            }

            assertThat(database.jdbc().queryForObject("select count(*) from distlock_stock_item", Integer.class))
                    .isEqualTo(format + 1);
        }
    }

    private static void aCrashedCallRunsOnceItsLockHasEnded(Payments payments, List<RedisProcess> masters) {
        masters.forEach(master -> master.keys("lock:idempotent:*").forEach(key -> master.call("PERSIST", key)));
        assertThatThrownBy(() -> payments.work("crashed", () -> {})).isInstanceOf(RequestInProgressException.class);
        masters.forEach(master -> master.keys("lock:idempotent:*").forEach(key -> master.call("DEL", key)));
        assertThat(payments.work("crashed", () -> {})).isEqualTo("today");
        assertThat(payments.work("crashed", () -> fail("It ran again"))).isEqualTo("today");
    }

    private static void locksAreHonouredAndCanBeFreed(App app, int format) {
        for (String key : List.of("EXCLUSIVE/{x}", "FAIR/{x}", "WRITE/{x}", "READ/{x}", "job")) {
            LockOptions options = LockOptions.key(key).waitTime(Duration.ZERO);
            assertThat(app.locks().tryAcquire(options)).as(key).isEmpty();
            Optional<LockHandle> reader = app.locks().tryAcquire(options.type(LockType.READ));
            assertThat(reader.isPresent()).as(key).isEqualTo(format >= 2 && key.startsWith("READ"));
            reader.ifPresent(LockHandle::close);
            List<LockHolder> holders = app.admin().holders(options);
            assertThat(holders).singleElement().matches(holder -> holder.since().isPresent() == (format >= 2));
            assertThat(app.admin().forceRelease(options, holders.get(0).owner()))
                    .isTrue();
            app.locks().acquire(options).close();
        }
    }

    private static void permitsAreNotGivenTwice(App app) {
        LockOptions many = LockOptions.key("many").permits(40).waitTime(Duration.ZERO);
        assertThat(Stream.generate(() -> app.locks().acquire(many).permit()).limit(20))
                .containsExactlyInAnyOrderElementsOf(
                        IntStream.range(20, 40).boxed().toList());
        assertThat(app.locks().tryAcquire(many)).isEmpty();
        LockOptions two = LockOptions.key("two").permits(2).waitTime(Duration.ZERO);
        assertThat(app.locks().acquire(two).permit()).isOne();
        assertThat(app.locks().tryAcquire(two)).isEmpty();
    }

    private static void aReceiptAnswers(App app) {
        assertThat(app.lua().execute(FixtureWriter.COUNT.args(5), FixtureWriter.Counted.class))
                .isEqualTo(new FixtureWriter.Counted(5, List.of("a", "1.5")));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> app.lua().execute(FixtureWriter.COUNT.args(6), FixtureWriter.Counted.class));
    }

    private static void resultsAreReplayed(Payments payments, int format) {
        assertThat(payments.pay("a", Payments.PAYMENT)).isEqualTo(new Payments.Receipt("0.1", new BigDecimal("19.90")));
        assertThat(payments.respond("a"))
                .isEqualTo(ResponseEntity.status(201)
                        .header("Link", "<a b>; rel=x")
                        .body(new Payments.Receipt("0.1", BigDecimal.TEN)));
        assertThatThrownBy(() -> payments.oversize("a")).isInstanceOf(ResultUnavailableException.class);
        assertThat(payments.tag("a")).containsExactlyInAnyOrder("0.1", "x", "y");
        assertThat(payments.take("deposit", new Payments.Deposit(100))).isEqualTo("0.1");
        assertThatThrownBy(() -> payments.take("deposit", new Payments.Deposit(101)))
                .isInstanceOf(RequestMismatchException.class);
        assertThat(payments.take("type", new MimeType("text", "plain"))).isEqualTo("0.1");
        // Format 1 has only JSON, which is read without its offset, and a digest that counts a message's id.
        assertThat(payments.stamp("a").runner()).isEqualTo("0.1");
        assertThat(payments.stamp("a").at()).hasToString(format == 1 ? "2026-01-01T00:00Z" : "2026-01-01T08:00+08:00");
        if (format == 1) {
            assertThatThrownBy(() -> payments.take("message", new GenericMessage<>("order")))
                    .isInstanceOf(RequestMismatchException.class);
        } else {
            assertThat(payments.take("message", new GenericMessage<>("order"))).isEqualTo("0.1");
        }
    }

    private static void ordersAreRemembered(StockTemplate stock) {
        StockOrder sold = StockOrder.of("phone", "sold", 7).by("ann/:%");
        assertThat(stock.create("phone", 9, StockOptions.segments(3))).isFalse();
        assertThat(stock.remaining("phone")).isEqualTo(4);
        assertThat(Stream.of(
                                sold,
                                StockOrder.of("phone", "refunded", 1).by("bob"),
                                StockOrder.of("phone", "cancelled", 1).by("bob"),
                                StockOrder.of("phone", "more", 2).by("ann/:%"),
                                StockOrder.of("phone", "too many", 5).by("bob"),
                                StockOrder.of("phone", "the rest", 4).by("bob"))
                        .map(stock::deduct))
                .containsExactly(ALREADY_DEDUCTED, CANCELLED, CANCELLED, LIMIT_REACHED, SOLD_OUT, DEDUCTED);
        assertThat(stock.refund(sold)).isTrue();
        assertThat(stock.deduct(StockOrder.of("phone", "again", 7).by("ann/:%")))
                .isEqualTo(DEDUCTED);
        assertThat(stock.refund(StockOrder.of("case", "anyone's", 1))).isTrue();
        assertThat(stock.refund(StockOrder.of("case", "ann's", 2).by("ann"))).isTrue();
        assertThat(stock.remaining("case")).isEqualTo(5);
    }

    /** Of 31 units, 4 were restored as sold, 3 are held, 2 are confirmed, and 5 are in a cart that is about to expire. */
    private static void cartsGoOn(App app) {
        CheckoutTemplate checkout = app.checkout();
        eventually(() -> assertThat(app.stock().remaining("tea")).isEqualTo(22));
        assertThat(Stream.of("held", "confirmed", "released", "refused", "abandoned")
                        .map(id -> checkout.status(id).status()))
                .containsExactly(
                        OrderStatus.RESERVED,
                        OrderStatus.CONFIRMED,
                        OrderStatus.RELEASED,
                        OrderStatus.LIMIT_REACHED,
                        OrderStatus.EXPIRED);
        assertThat(checkout.confirm("held").status()).isEqualTo(OrderStatus.CONFIRMED);
        assertThat(checkout.refund("confirmed", "first", "tea", 1).lines()).isEqualTo(Map.of("tea", 2L));
        assertThat(checkout.refund("confirmed", "second", "tea", 2).lines()).isEqualTo(Map.of("tea", 0L));
        assertThat(app.get(StockAdmin.class).adjust("tea", -1, "damaged")).isTrue();
        assertThat(app.get(StockAdmin.class).adjust("tea", 2, "found")).isTrue();
        assertThat(app.stock().refund(StockOrder.of("tea", "restored", 4).by("ann")))
                .isTrue();
        assertThat(app.stock().remaining("tea")).isEqualTo(28);
    }
}
