package io.github.distlock.internal.sale;

import static io.github.distlock.stock.OrderStatus.CONFIRMED;
import static io.github.distlock.stock.OrderStatus.LIMIT_REACHED;
import static io.github.distlock.stock.OrderStatus.RELEASED;
import static io.github.distlock.stock.OrderStatus.RESERVED;
import static io.github.distlock.stock.OrderStatus.SOLD_OUT;
import static io.github.distlock.stock.OrderStatus.UNKNOWN;
import static io.github.distlock.testing.Conditions.eventually;
import static io.github.distlock.testing.Conditions.inThreads;
import static io.github.distlock.testing.Conditions.insist;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.distlock.OutcomeUnknownException;
import io.github.distlock.StoreUnavailableException;
import io.github.distlock.stock.Cart;
import io.github.distlock.stock.CheckoutTemplate;
import io.github.distlock.stock.DeductResult;
import io.github.distlock.stock.OrderStatus;
import io.github.distlock.stock.StockOptions;
import io.github.distlock.stock.StockOrder;
import io.github.distlock.stock.StockTemplate;
import io.github.distlock.testing.App;
import io.github.distlock.testing.OnRedis;
import io.github.distlock.testing.Pool;
import io.github.distlock.testing.Relay;
import io.github.distlock.testing.ServerDependent;
import io.github.distlock.testing.SqlServer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.jdbc.support.JdbcTransactionManager;

/** Many buyers and few units, in Redis alone and with a ledger. */
@ParameterizedClass
@CsvSource({"false, 1", "false, 3", "true, 1"})
class EndOfSaleIT extends OnRedis {
    private static final Duration HOLD = Duration.ofMinutes(15);
    private static final String PATIENT = "distlock.lua.timeout=60s";

    @Parameter(0)
    boolean ledger;

    @Parameter(1)
    int segments;

    private SqlServer database;
    private StockTemplate stock;
    private CheckoutTemplate checkout;

    @BeforeEach
    void open() {
        database = closing(SqlServer.h2());
        App app = shop(PATIENT);
        stock = app.stock();
        checkout = app.checkout();
    }

    @AfterEach
    void freeMemory() {
        redis.call("CONFIG", "SET", "maxmemory", 0);
    }

    @Test
    void cartsThatWantASoldOutGiftKeepNoPhoneFromThoseThatDoNot() {
        create("gift", 0);
        assertFiftyGetAPhoneBeside(0);
    }

    @Test
    void norDoCartsThatRaceForTheLastGifts() {
        create("gift", 5);
        assertFiftyGetAPhoneBeside(5);
    }

    @Test
    void anOrderFindsWhatAnotherInstanceHasJustPutBack() {
        create("phone", 0);
        StockTemplate other = shop(PATIENT).stock();
        for (int round = 0; round < 20; round++) {
            StockOrder order = StockOrder.of("phone", "o" + round, 1);
            assertThat(stock.deduct(order)).isEqualTo(DeductResult.SOLD_OUT);
            if (round % 2 == 0) {
                other.add("phone", 1);
            } else {
                other.refund(StockOrder.of("phone", "o" + (round - 1), 1));
            }
            assertThat(stock.deduct(order)).isEqualTo(DeductResult.DEDUCTED);
        }
    }

    @Test
    void aSoldOutItemRefusesEveryCallerAcrossASlowNetwork() {
        create("phone", 0);
        Relay relay = relay();
        StockTemplate far = shop(relay, PATIENT).stock();
        far.remaining("phone");
        relay.delay(Duration.ofMillis(30));
        List<DeductResult> results = new CopyOnWriteArrayList<>();
        inThreads(
                100,
                caller -> IntStream.range(0, 5)
                        .forEach(call -> results.add(far.deduct(StockOrder.of("phone", caller + "-" + call, 1)))));
        assertThat(results).hasSize(500).containsOnly(DeductResult.SOLD_OUT);
    }

    @Test
    void aFloodOfRefusedCartsWritesNothingAndRepeatsStillGetTheirAnswers() {
        create("gift", 1);
        stock.create("phone", 10, StockOptions.segments(segments).limitPerBuyer(1));
        Cart winner = Cart.of("winner").by("ann").add("phone", 1).add("gift", 1);
        assertThat(checkout.reserve(winner, HOLD).status()).isEqualTo(RESERVED);

        for (int i = 0; i < 500; i++) {
            assertThat(checkout.reserve(
                            Cart.of("gift" + i).by("bob").add("phone", 1).add("gift", 1), HOLD))
                    .satisfies(state -> assertThat(state.status()).isEqualTo(SOLD_OUT))
                    .satisfies(state -> assertThat(state.refusedItem()).contains("gift"));
            assertThat(checkout.reserve(Cart.of("again" + i).by("ann").add("phone", 1), HOLD)
                            .status())
                    .isEqualTo(LIMIT_REACHED);
        }

        assertThat(redis.keys("distlock:checkout:*}:*")).hasSizeLessThan(100);
        eventually(() -> assertThat(redis.keys("*:gift?*"))
                .isNotEmpty()
                .allSatisfy(key -> assertThat((Long) redis.call("TTL", key)).isBetween(0L, 130L)));
        assertThat(checkout.reserve(winner, HOLD).status()).isEqualTo(RESERVED);
        stock.add("gift", 1);
        assertThat(checkout.reserve(Cart.of("late").by("bob").add("phone", 1).add("gift", 1), HOLD)
                        .status())
                .isEqualTo(RESERVED);
    }

    @Test
    @ServerDependent
    void heldCartsEndOnAFullRedis() {
        stock.create("phone", 21, StockOptions.segments(segments).limitPerBuyer(1));
        IntStream.range(0, 21)
                .forEach(i -> checkout.reserve(Cart.of("o" + i).by("b" + i).add("phone", 1), HOLD));
        redis.call("HSET", redis.keys("distlock:checkout:*}:o20").get(0), "expires", 1);
        redis.call("CONFIG", "SET", "maxmemory", 1);

        assertThat(IntStream.range(0, 10)
                        .mapToObj(i -> checkout.confirm("o" + i).status()))
                .containsOnly(CONFIRMED);
        assertThat(IntStream.range(10, 20)
                        .mapToObj(i -> checkout.release("o" + i).status()))
                .containsOnly(RELEASED);
        assertThat(checkout.status("o20").status()).isEqualTo(OrderStatus.EXPIRED);
        assertThat(checkout.refund("o0", "r", "phone", 1).lines()).containsEntry("phone", 0L);
        assertThat(stock.remaining("phone")).isEqualTo(12);
        eventually(() -> assertThat(redis.keys("distlock:checkout:*}")).isEmpty());
    }

    @Test
    void anOrdersRecordDoesNotGrowWithItsRefunds() {
        create("phone", 1000);
        checkout.reserve(Cart.of("o").add("phone", 1000), HOLD);
        checkout.confirm("o");
        List<Long> bytes = new ArrayList<>();
        for (int i = 1; i <= 600; i++) {
            checkout.refund("o", "refund " + i, "phone", 1);
            if (i == 60 || i == 600) {
                bytes.add(redis.list(
                                        "HGETALL",
                                        redis.keys("distlock:checkout:*}:o").get(0))
                                .toString()
                                .length()
                        + (ledger
                                ? database.jdbc()
                                        .queryForObject(
                                                "select max(length(fields)) from distlock_stock_cart", Long.class)
                                : 0));
            }
        }

        assertThat(bytes.get(1)).isLessThan(bytes.get(0) + 30);
        assertThat(checkout.refund("o", "refund 7", "phone", 1).lines()).containsEntry("phone", 400L);
        assertThatThrownBy(() -> checkout.refund("o", "refund 7", "phone", 2))
                .isInstanceOf(IllegalArgumentException.class);
        assertThat(stock.remaining("phone")).isEqualTo(600);
        eventually(() -> assertThat(redis.keys("distlock:checkout:*}?o"))
                .allSatisfy(key -> assertThat((Long) redis.call("TTL", key)).isPositive()));
    }

    @Test
    void inAFloodOfLargeCartsOnlyThoseWhoseCallersWereToldKeepTheirUnits() {
        Map<String, Long> lines = IntStream.range(0, 30).boxed().collect(Collectors.toMap(i -> "item" + i, i -> 1L));
        lines.keySet().forEach(item -> create(item, 1_000_000));
        App busy = shop();
        lines.keySet().forEach(item -> insist(() -> busy.stock().remaining(item)));
        AtomicInteger told = new AtomicInteger();
        AtomicInteger unknown = new AtomicInteger();
        inThreads(3000, caller -> {
            try {
                assertThat(busy.checkout()
                                .reserve(new Cart("o" + caller, null, lines), HOLD)
                                .status())
                        .isEqualTo(RESERVED);
                told.incrementAndGet();
            } catch (OutcomeUnknownException e) {
                unknown.incrementAndGet();
            } catch (StoreUnavailableException e) {
                // Nothing has happened.
            }
        });

        assertThat(unknown).as("few carts are ever under way").hasValueLessThan(500);
        eventually(() -> assertThat(lines.keySet()).map(stock::remaining).containsOnly(1_000_000L - told.get()));
    }

    @Test
    void aCartThatNoCallerHasHeardOfIsTakenBack() {
        create("phone", 10);
        Relay relay = relay();
        App cutOff = shop(relay, "distlock.lua.timeout=1s");
        insist(() -> cutOff.checkout().reserve(Cart.of("loads the scripts").add("phone", 1), HOLD));
        AtomicBoolean arrives = new AtomicBoolean();
        relay.loseRepliesTo(request -> request.contains("RESERVED"));
        relay.loseRequests(request -> request.contains("RESERVED") && !arrives.get());

        failToReserve(cutOff, "pending");
        arrives.set(true);
        eventually(() -> {
            failToReserve(cutOff, "asked for");
            assertThat(checkout.status("asked for").status()).isEqualTo(RESERVED);
        });
        failToReserve(cutOff, "reserved");
        relay.loseRepliesTo(request -> request.contains("reserved"));
        failToReserve(cutOff, "reserved");
        relay.heal();

        eventually(() -> assertThat(stock.remaining("phone")).isEqualTo(8));
        assertThat(List.of("pending", "reserved", "asked for"))
                .map(id -> checkout.status(id).status())
                .containsExactly(UNKNOWN, UNKNOWN, RESERVED);
    }

    private void failToReserve(App app, String id) {
        eventually(() -> assertThatThrownBy(
                        () -> app.checkout().reserve(Cart.of(id).add("phone", 1), HOLD))
                .isInstanceOf(OutcomeUnknownException.class));
    }

    private void assertFiftyGetAPhoneBeside(int gifts) {
        create("phone", 100);
        List<OrderStatus> alone = new CopyOnWriteArrayList<>();
        List<OrderStatus> withGift = new CopyOnWriteArrayList<>();
        inThreads(1000, caller -> {
            Cart cart = Cart.of("o" + caller).add("phone", 1);
            boolean wantsGift = caller % 20 != 0;
            (wantsGift ? withGift : alone)
                    .add(checkout.reserve(wantsGift ? cart.add("gift", 1) : cart, HOLD)
                            .status());
        });
        assertThat(alone).hasSize(50).containsOnly(RESERVED);
        assertThat(Collections.frequency(withGift, RESERVED)).isEqualTo(gifts);
        assertThat(stock.remaining("phone")).isEqualTo(50 - gifts);
    }

    private void create(String item, int units) {
        stock.create(item, units, StockOptions.segments(segments));
    }

    private App shop(Object... parts) {
        return !ledger
                ? app(parts)
                : app(
                        App.bean(
                                JdbcTransactionManager.class,
                                new JdbcTransactionManager(closing(new Pool(database.url(), 10, true)))),
                        List.of(parts));
    }
}
