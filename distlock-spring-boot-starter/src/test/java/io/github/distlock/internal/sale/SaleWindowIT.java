package io.github.distlock.internal.sale;

import static io.github.distlock.testing.Conditions.eventually;
import static io.github.distlock.testing.Conditions.inThreads;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.distlock.stock.Cart;
import io.github.distlock.stock.CheckoutTemplate;
import io.github.distlock.stock.DeductResult;
import io.github.distlock.stock.OrderState;
import io.github.distlock.stock.OrderStatus;
import io.github.distlock.stock.StockAdmin;
import io.github.distlock.stock.StockOptions;
import io.github.distlock.stock.StockOrder;
import io.github.distlock.stock.StockTemplate;
import io.github.distlock.testing.App;
import io.github.distlock.testing.ServerDependent;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Redis runs on this machine, so its clock is the test's. */
@ServerDependent
class SaleWindowIT extends OnEachStore {
    private static final StockOptions LATER = ANY.onSale(Instant.parse("2999-01-01T00:00:00Z"), Instant.MAX);
    private static final StockOptions OVER = ANY.onSale(Instant.MIN, Instant.parse("2020-01-01T00:00:00Z"));

    @Test
    void outsideItsWindowAnItemSellsNothingAndTheIdsStayFree() {
        App shop = shop();
        CheckoutTemplate checkout = shop.checkout();
        shop.stock().create("case", 9, ANY);
        for (StockOptions options : List.of(LATER, OVER.limitPerBuyer(1))) {
            shop.stock().create("phone", 1, options);
            String id = "o" + options.getLimitPerBuyer();

            assertThat(shop().stock().deduct(StockOrder.of("phone", id, 2).by("ann")))
                    .isEqualTo(DeductResult.NOT_ON_SALE);
            OrderState refused =
                    checkout.reserve(Cart.of(id).by("ann").add("case", 1).add("phone", 1), HOLD);

            assertThat(refused.status()).isEqualTo(OrderStatus.NOT_ON_SALE);
            assertThat(refused.refusedItem()).contains("phone");
            assertThat(checkout.reserve(cart(id), HOLD).status()).isEqualTo(OrderStatus.NOT_ON_SALE);
            assertThat(checkout.status(id).status()).isEqualTo(OrderStatus.UNKNOWN);
            assertThat(checkout.reserve(Cart.of(id).add("case", 2), HOLD).status())
                    .isEqualTo(OrderStatus.RESERVED);
            assertThat(shop.stock().remaining("phone")).isOne();
            shop.stock().delete("phone");
        }
        assertThat(shop.stock().remaining("case")).isEqualTo(5);
    }

    @Test
    void anOrderAndACartThatCameEarlySellOnceItBeginsAndNoSooner() {
        App shop = shop();
        shop.stock().create("warm", 1, ANY);
        Instant start = Instant.now().plusMillis(1500).truncatedTo(ChronoUnit.MILLIS);
        shop.stock().create("phone", 2, ANY.onSale(start, Instant.MAX));
        List<Supplier<Enum<?>>> calls = List.of(
                () -> shop.stock().deduct(StockOrder.of("phone", "o", 1)),
                () -> shop.checkout().reserve(cart("c"), HOLD).status());

        inThreads(2, caller -> {
            assertThat(Stream.generate(calls.get(caller))
                            .map(Enum::name)
                            .dropWhile("NOT_ON_SALE"::equals)
                            .findFirst())
                    .contains(caller == 0 ? "DEDUCTED" : "RESERVED");
            assertThat(Instant.now()).isAfterOrEqualTo(start);
        });

        assertThat(shop.stock().remaining("phone")).isZero();
    }

    @Test
    void afterItsEndWhatWasSoldOrHeldGoesOn() {
        App shop = shop();
        StockTemplate stock = shop.stock();
        CheckoutTemplate checkout = shop.checkout();
        StockOrder sold = StockOrder.of("phone", "sold", 1);
        AtomicInteger seconds = new AtomicInteger();
        eventually(() -> {
            stock.delete("phone");
            stock.create("phone", 3, ANY.onSale(Instant.MIN, Instant.now().plusSeconds(seconds.incrementAndGet())));
            assertThat(stock.deduct(sold)).isEqualTo(DeductResult.DEDUCTED);
            assertThat(checkout.reserve(cart("held"), HOLD).status()).isEqualTo(OrderStatus.RESERVED);
        });

        eventually(() ->
                assertThat(stock.deduct(StockOrder.of("phone", "late", 9))).isEqualTo(DeductResult.NOT_ON_SALE));

        assertThat(stock.deduct(sold)).isEqualTo(DeductResult.ALREADY_DEDUCTED);
        assertThat(List.of(checkout.reserve(cart("held"), HOLD), checkout.extend("held", HOLD)))
                .map(OrderState::status)
                .containsOnly(OrderStatus.RESERVED);
        assertThat(checkout.confirm("held").status()).isEqualTo(OrderStatus.CONFIRMED);
        checkout.refund("held", "r", "phone", 1);
        assertThat(stock.refund(sold)).isTrue();
        assertThat(stock.deduct(sold)).isEqualTo(DeductResult.CANCELLED);
        stock.add("phone", 2);
        assertThat(shop.get(StockAdmin.class).adjust("phone", -4, "count")).isTrue();
        assertThat(stock.remaining("phone")).isOne();
    }

    @Test
    void anotherInstanceFollowsTheWindowOfAnItemThatIsCreatedAgain() {
        App one = shop();
        App other = shop();
        for (StockOptions options : List.of(LATER, ANY, OVER)) {
            one.stock().delete("phone");
            one.get(StockAdmin.class).restore("phone", 5, options, List.of());
            String id = UUID.randomUUID().toString();

            assertThat(other.checkout().reserve(cart(id), HOLD).status())
                    .isEqualTo(options.equals(ANY) ? OrderStatus.RESERVED : OrderStatus.NOT_ON_SALE);
            assertThat(other.stock().deduct(StockOrder.of("phone", id, 1)))
                    .isEqualTo(options.equals(ANY) ? DeductResult.DEDUCTED : DeductResult.NOT_ON_SALE);
        }
    }

    @Test
    void theWindowOutlastsAnAdoptionAndARedisThatForgets() {
        app().stock().create("phone", 5, LATER);
        App shop = shop();

        assertThat(shop.stock().deduct(StockOrder.of("phone", "o", 1))).isEqualTo(DeductResult.NOT_ON_SALE);
        if (ledger) {
            redis.call("FLUSHALL");
        }
        assertThat(shop.checkout().reserve(cart("c"), HOLD).status()).isEqualTo(OrderStatus.NOT_ON_SALE);
    }

    @Test
    void aCrowdBeforeTheStartLeavesNoRecordAndOneIdGetsOneAnswer() {
        App shop = shop();
        shop.stock().create("phone", 5, LATER);

        inThreads(
                8,
                thread -> IntStream.range(0, 25)
                        .forEach(i -> assertThat(shop.checkout()
                                        .reserve(cart(thread + "." + i), HOLD)
                                        .status())
                                .isEqualTo(OrderStatus.NOT_ON_SALE)));

        assertThat(redis.keys("distlock:stock:*#*")).hasSizeLessThan(100);

        CheckoutTemplate fresh = shop().checkout();
        inThreads(
                8,
                thread -> assertThat(fresh.reserve(cart("same"), HOLD).status()).isEqualTo(OrderStatus.NOT_ON_SALE));

        eventually(() -> assertThat(redis.keys("distlock:checkout:*")).isEmpty());
    }
}
