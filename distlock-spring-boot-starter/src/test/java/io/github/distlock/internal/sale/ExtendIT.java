package io.github.distlock.internal.sale;

import static io.github.distlock.testing.Conditions.eventually;
import static io.github.distlock.testing.Conditions.inThreads;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.github.distlock.stock.CheckoutTemplate;
import io.github.distlock.stock.OrderState;
import io.github.distlock.stock.OrderStatus;
import io.github.distlock.stock.StockTemplate;
import io.github.distlock.testing.App;
import io.github.distlock.testing.Database;
import io.github.distlock.testing.ServerDependent;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

@ServerDependent
class ExtendIT extends OnEachStore {
    private StockTemplate stock;
    private CheckoutTemplate checkout;

    @BeforeEach
    void open() {
        App shop = shop();
        stock = shop.stock();
        checkout = shop.checkout();
        stock.create("phone", 5, ANY);
        stock.create("case", 5, ANY);
    }

    @Test
    void aCartOutlastsItsFirstHoldWithAllItsUnits() {
        AtomicInteger seconds = new AtomicInteger();
        eventually(() -> {
            String id = "o" + seconds.incrementAndGet();
            checkout.reserve(cart(id).add("case", 2), ofSeconds(seconds.get()));
            Instant before = Instant.now().minusMillis(1);
            OrderState extended = checkout.extend(id, HOLD);
            assertThat(extended.status()).isEqualTo(OrderStatus.RESERVED);
            assertThat(extended.expiresAt().orElseThrow())
                    .isBetween(before.plus(HOLD), Instant.now().plus(HOLD));
        });

        // This one ends later than the first hold would have ended by itself.
        checkout.reserve(cart("later"), ofSeconds(seconds.get() + 3L));
        eventually(() -> assertThat(List.of(stock.remaining("phone"), stock.remaining("case")))
                .containsExactly(4L, 3L));

        assertThat(checkout.confirm("o" + seconds).status()).isEqualTo(OrderStatus.CONFIRMED);
    }

    @Test
    void theLinesOfACartWhoseConfirmationWasUndoneLastAsLongAsItsNewHold() {
        App app = shop(ledger ? List.of() : List.of(Database.class, "distlock.stock.store=redis"));
        checkout.reserve(cart("o"), HOLD);
        new TransactionTemplate(app.get(PlatformTransactionManager.class)).executeWithoutResult(status -> {
            app.checkout().confirm("o");
            eventually(() ->
                    assertThat(redis.keys("distlock:stock:*#*")).allMatch(line -> (Long) redis.call("TTL", line) > 0));
            status.setRollbackOnly();
        });
        redis.keys("distlock:stock:*#*").forEach(line -> redis.call("EXPIRE", line, 600));

        assertThat(checkout.extend("o", Duration.ofDays(7)).status()).isEqualTo(OrderStatus.RESERVED);

        assertThat(redis.keys("distlock:stock:*#*"))
                .hasSize(ledger ? 0 : 1)
                .allMatch(line ->
                        (Long) redis.call("TTL", line) > Duration.ofDays(7).toSeconds());
    }

    @Test
    void aShorterHoldEndsSooner() {
        checkout.reserve(cart("o"), HOLD);

        checkout.extend("o", Duration.ofMillis(1));

        eventually(() -> assertThat(stock.remaining("phone")).isEqualTo(5));
        assertThat(checkout.confirm("o").status()).isEqualTo(OrderStatus.EXPIRED);
    }

    @Test
    void anyOtherCartKeepsItsStatus() {
        Stream.of("sold", "released", "expired").forEach(id -> checkout.reserve(cart(id), HOLD));
        checkout.confirm("sold");
        checkout.release("released");
        redis.call("HSET", recordOf("expired"), "expires", 1);
        checkout.reserve(cart("refused").add("case", 6), HOLD);

        assertThat(Stream.of("sold", "released", "expired", "refused", "unknown")
                        .map(id -> checkout.extend(id, HOLD).status()))
                .containsExactly(
                        OrderStatus.CONFIRMED,
                        OrderStatus.RELEASED,
                        OrderStatus.EXPIRED,
                        OrderStatus.SOLD_OUT,
                        OrderStatus.UNKNOWN);
        assertThat(stock.remaining("phone")).isEqualTo(4);
        assertThat(checkout.reserve(cart("unknown"), HOLD).status()).isEqualTo(OrderStatus.RESERVED);
    }

    @Test
    void aCartThatHasLostAnItemIsToldSoBeforeItsBuyerPays() {
        checkout.reserve(cart("o").add("case", 1), HOLD);
        stock.delete("case");

        OrderState state = checkout.extend("o", HOLD);

        assertThat(state.status()).isEqualTo(OrderStatus.SOLD_OUT);
        assertThat(state.refusedItem()).contains("case");
        assertThat(stock.remaining("phone")).isEqualTo(5);
    }

    @Test
    void aHoldOutOfRangeChangesNothing() {
        OrderState reserved = checkout.reserve(cart("o"), HOLD);

        for (Duration hold :
                List.of(Duration.ZERO, ofSeconds(-1), Duration.ofDays(7).plusMillis(1), ofSeconds(Long.MAX_VALUE))) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> checkout.extend("o", hold))
                    .withMessageContaining("distlock.stock.order-ttl");
        }
        assertThatIllegalArgumentException().isThrownBy(() -> checkout.extend(" ", HOLD));

        assertThat(checkout.status("o")).isEqualTo(reserved);
    }

    @Test
    void itNeverUndoesAConfirmationThatRacesIt() {
        stock.add("phone", 45);
        for (int i = 0; i < 50; i++) {
            String id = "o" + i;
            checkout.reserve(cart(id), HOLD);
            inThreads(
                    2,
                    thread -> assertThat((thread == 0 ? checkout.confirm(id) : checkout.extend(id, HOLD)).status())
                            .isIn(OrderStatus.CONFIRMED, thread == 0 ? OrderStatus.CONFIRMED : OrderStatus.RESERVED));
        }
        assertThat(stock.remaining("phone")).isZero();
    }
}
