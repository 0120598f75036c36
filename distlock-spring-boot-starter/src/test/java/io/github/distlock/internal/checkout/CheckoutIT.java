package io.github.distlock.internal.checkout;

import static io.github.distlock.stock.OrderStatus.CONFIRMED;
import static io.github.distlock.stock.OrderStatus.EXPIRED;
import static io.github.distlock.stock.OrderStatus.LIMIT_REACHED;
import static io.github.distlock.stock.OrderStatus.RELEASED;
import static io.github.distlock.stock.OrderStatus.RESERVED;
import static io.github.distlock.stock.OrderStatus.SOLD_OUT;
import static io.github.distlock.stock.OrderStatus.UNKNOWN;
import static io.github.distlock.testing.Conditions.eventually;
import static io.github.distlock.testing.Conditions.inThreads;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.assertj.core.api.Assertions.tuple;

import io.github.distlock.stock.Cart;
import io.github.distlock.stock.CheckoutTemplate;
import io.github.distlock.stock.DeductResult;
import io.github.distlock.stock.OrderState;
import io.github.distlock.stock.OrderStatus;
import io.github.distlock.stock.StockAdmin;
import io.github.distlock.stock.StockOptions;
import io.github.distlock.stock.StockOrder;
import io.github.distlock.stock.UnknownItemException;
import io.github.distlock.testing.ServerDependent;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The promises of the checkout, one by one. */
@ServerDependent
class CheckoutIT extends InEachShop {

    @Test
    void holdsConfirmsAndRefundsInParts() {
        createItems();
        Instant before = Instant.now();
        OrderState held = checkout.reserve(cart("o{1}\n", 2, 7), HOLD);
        assertThat(held.status()).isEqualTo(RESERVED);
        assertThat(held.lines()).containsExactly(Map.entry(phone, 2L), Map.entry(cover, 7L));
        assertThat(held.buyer()).contains("ann");
        assertThat(held.expiresAt().orElseThrow())
                .isBetween(before.plus(HOLD).minusMillis(1), Instant.now().plus(HOLD));
        assertThat(shop.other.checkout().status("o{1}\n")).isEqualTo(held);
        assertThat(left()).containsExactly(3L, 2L);

        OrderState sold = shop.other.checkout().confirm("o{1}\n");
        assertThat(sold)
                .isEqualTo(new OrderState(
                        CONFIRMED, held.lines(), Optional.of("ann"), Optional.empty(), Optional.empty()));
        shop.endHold("o{1}\n");
        assertThat(List.of(checkout.release("o{1}\n"), checkout.confirm("o{1}\n")))
                .containsOnly(sold);

        checkout.refund("o{1}\n", "r1", cover, 3);
        checkout.refund("o{1}\n", "r1", cover, 3);
        assertThat(checkout.refund("o{1}\n", "r2", phone, 2).lines()).isEqualTo(Map.of(phone, 0L, cover, 4L));
        assertThat(checkout.refund("o{1}\n", "r2", phone, 2).status()).isEqualTo(CONFIRMED);
        assertThat(left()).containsExactly(5L, 5L);
        assertThat(checkout.reserve(cart("again", 2, 1), HOLD).status()).isEqualTo(RESERVED);
    }

    @Test
    void aRefusedCartHoldsNothingAndItsIdStaysRefused() {
        createItems();
        OrderState soldOut = checkout.reserve(cart("big", 1, 10), HOLD);
        OrderState greedy = checkout.reserve(cart("greedy", 3, 1), HOLD);
        assertThat(List.of(soldOut, greedy))
                .extracting(OrderState::status, state -> state.refusedItem().orElseThrow())
                .containsExactly(tuple(SOLD_OUT, cover), tuple(LIMIT_REACHED, phone));
        assertThat(left()).containsExactly(5L, 9L);

        shop.other.stock().add(cover, 1);
        assertThat(List.of(
                        checkout.reserve(cart("big", 1, 10), HOLD), checkout.confirm("big"), checkout.release("big")))
                .containsOnly(soldOut);
        assertThat(checkout.reserve(cart("next", 2, 10), HOLD).status())
                .as("no cached count refuses a cart")
                .isEqualTo(RESERVED);
    }

    @Test
    void cartsAfterASellOutShareTheirCounts() {
        stock.create(cover, 0, StockOptions.segments(64));
        checkout.reserve(Cart.of("first").add(cover, 1), HOLD);
        shop.servers().forEach(server -> server.call("CONFIG", "RESETSTAT"));
        inThreads(
                100,
                thread -> assertThat(checkout.reserve(Cart.of("o" + thread).add(cover, 1), HOLD)
                                .status())
                        .isEqualTo(SOLD_OUT));
        assertThat(shop.servers().mapToLong(server -> server.calls("hgetall")).sum())
                .isLessThan(100 * 64);
    }

    @Test
    void aReleaseIsFinalEvenBeforeTheReservation() {
        createItems();
        assertThat(List.of(checkout.status("late"), checkout.confirm("late")))
                .extracting(OrderState::status)
                .containsOnly(UNKNOWN);
        assertThat(List.of(
                        checkout.release("late"), checkout.reserve(cart("late", 1, 1), HOLD), checkout.confirm("late")))
                .extracting(OrderState::status)
                .containsOnly(RELEASED);
        assertThat(left()).containsExactly(5L, 9L);
    }

    @Test
    void aConfirmationAfterTheHoldTakesNothingThoughNoSweeperHasRun() {
        createItems();
        Instant end = checkout.reserve(cart("slow", 1, 1), Duration.ofMillis(200))
                .expiresAt()
                .orElseThrow();
        eventually(() -> assertThat(Instant.now()).isAfter(end));
        assertThat(checkout.confirm("slow").status()).isEqualTo(EXPIRED);
        assertThat(left()).containsExactly(5L, 9L);
    }

    @Test
    void ofAConfirmationAReleaseAndAnExpiryOneWins() {
        stock.create(cover, 300, StockOptions.segments(3));
        long sold = 0;
        for (int round = 0; round < 40; round++) {
            String id = "race" + round;
            checkout.reserve(Cart.of(id).add(cover, 2), HOLD);
            Set<OrderStatus> told = ConcurrentHashMap.newKeySet();
            boolean releases = round % 2 == 0;
            inThreads(4, thread -> {
                CheckoutTemplate own = (thread % 2 == 0 ? shop.one : shop.other).checkout();
                if (thread < 2) {
                    told.add(own.confirm(id).status());
                } else if (releases) {
                    own.status(id);
                    told.add(own.release(id).status());
                } else {
                    shop.endHold(id);
                    told.add(own.status(id).status());
                }
            });
            assertThat(told).hasSize(1);
            sold += told.contains(CONFIRMED) ? 2 : 0;
        }
        shop.settleAll();
        assertThat(shop.remaining(cover)).containsExactly(300 - sold);
    }

    @Test
    void concurrentRepeatsHoldOnceAndConcurrentRefundsNeverPassTheLine() {
        createItems();
        inThreads(
                8,
                thread -> assertThat((thread % 2 == 0 ? shop.one : shop.other)
                                .checkout()
                                .reserve(cart("o", 2, 8), HOLD)
                                .status())
                        .isEqualTo(RESERVED));
        assertThat(left()).containsExactly(3L, 1L);
        checkout.confirm("o");
        Set<Integer> made = ConcurrentHashMap.newKeySet();
        inThreads(16, thread -> {
            Throwable refused = catchThrowable(
                    () -> (thread % 2 == 0 ? shop.one : shop.other).checkout().refund("o", "r" + thread / 2, cover, 2));
            if (refused == null) {
                made.add(thread / 2);
            } else {
                assertThat(refused).hasMessageContaining("has 0 of");
            }
        });
        assertThat(made).hasSize(4);
        assertThat(left()).containsExactly(3L, 9L);
    }

    @Test
    void sellsAHundredLinesWhoseUnitsMustAllBeGathered() {
        Cart cart = Cart.of("wide");
        for (int i = 0; i < 100; i++) {
            stock.create(cover + i, 3, StockOptions.segments(3));
            cart = cart.add(cover + i, 3);
        }
        assertThat(shop.other.checkout().reserve(cart, HOLD).lines()).containsExactlyEntriesOf(cart.lines());
        assertThat(checkout.confirm("wide").status()).isEqualTo(CONFIRMED);
        assertThat(cart.lines().keySet()).map(stock::remaining).containsOnly(0L);
    }

    @Test
    void linesShareTheLimitWithPlainOrdersWhichCannotReachThem() {
        createItems();
        StockOrder sameId = StockOrder.of(phone, "o", 1).by("ann");
        checkout.reserve(cart("o", 1, 1), HOLD);
        assertThat(stock.deduct(sameId)).isEqualTo(DeductResult.DEDUCTED);
        assertThat(stock.deduct(StockOrder.of(phone, "third", 1).by("ann"))).isEqualTo(DeductResult.LIMIT_REACHED);
        assertThat(List.of(
                        stock.refund(sameId),
                        stock.refund(sameId),
                        stock.refund(StockOrder.of(cover, "o", 1).by("ann"))))
                .containsExactly(true, false, false);
        assertThat(checkout.confirm("o").status()).isEqualTo(CONFIRMED);
        assertThat(left()).containsExactly(4L, 8L);
    }

    @Test
    void anUnknownItemHoldsNothingAndLeavesTheIdFreeAlsoWhenItWasCached() {
        stock.create(phone, 5, StockOptions.segments(3));
        assertThatThrownBy(() -> checkout.reserve(cart("o", 1, 1), HOLD))
                .isInstanceOf(UnknownItemException.class)
                .hasMessageContaining(cover);
        stock.create(cover, 9, StockOptions.segments(3));
        shop.other.stock().delete(cover);
        assertThatThrownBy(() -> checkout.reserve(cart("o", 1, 1), HOLD)).isInstanceOf(UnknownItemException.class);
        assertThat(checkout.status("o").status()).isEqualTo(UNKNOWN);
        assertThat(shop.remaining(phone)).containsExactly(5L);

        stock.create(cover, 1, StockOptions.segments(1));
        shop.other.stock().delete(cover);
        shop.other.stock().create(cover, 9, StockOptions.segments(2));
        assertThat(checkout.reserve(cart("o", 1, 2), HOLD).status()).isEqualTo(RESERVED);
        assertThat(left()).containsExactly(4L, 7L);
        stock.delete(cover);
        assertThat(checkout.reserve(cart("o", 1, 2), HOLD).status())
                .as("a repeat")
                .isEqualTo(RESERVED);
    }

    @Test
    void aCartWhoseCachedItemsHaveAllBeenMadeAgainNeedsOnlyASecondAttempt() {
        Map<String, Long> lines = IntStream.range(0, 10).boxed().collect(Collectors.toMap(i -> cover + i, i -> 1L));
        lines.keySet().forEach(item -> {
            stock.create(item, 1, StockOptions.segments(1));
            shop.other.stock().delete(item);
            shop.other.stock().create(item, 1, StockOptions.segments(1));
        });
        assertThat(checkout.reserve(new Cart("o", null, lines), HOLD).status()).isEqualTo(RESERVED);
        assertThat(shop.keys("distlock:stock:*#*")).hasSize(10);
    }

    @Test
    void aLostSegmentIsReportedAndHoldsNothing() {
        createItems();
        shop.segments(cover).forEach(segment -> shop.call("DEL", segment));
        assertThatThrownBy(() -> checkout.reserve(cart("o", 1, 1), HOLD))
                .hasMessageContainingAll("lost a segment", "restore");
        assertThat(shop.remaining(phone)).containsExactly(5L);
    }

    @ParameterizedTest
    @ValueSource(strings = {"deleted", "made again", "restored", "key lost", "segments lost"})
    void confirmRefusesWhenAnItemHasChanged(String how) {
        createItems();
        checkout.reserve(cart("o", 1, 1), HOLD);
        switch (how) {
            case "key lost" -> shop.call("DEL", "distlock:stock:item:" + cover);
            case "segments lost" -> shop.segments(cover).forEach(segment -> shop.call("DEL", segment));
            default -> shop.other.stock().delete(cover);
        }
        if (how.equals("made again")) {
            shop.other.stock().create(cover, 4, StockOptions.segments(3));
        } else if (how.equals("restored")) {
            shop.other.get(StockAdmin.class).restore(cover, 4, StockOptions.segments(3), List.of());
        }
        OrderState refused = checkout.confirm("o");
        assertThat(refused.status()).isEqualTo(SOLD_OUT);
        assertThat(refused.refusedItem()).contains(cover);
        assertThat(shop.remaining(phone)).containsExactly(5L);
        if (how.equals("made again") || how.equals("restored")) {
            assertThat(shop.remaining(cover)).containsExactly(4L);
        }
        assertThat(shop.keys("distlock:stock:*#*")).allMatch(line -> (Long) shop.call("TTL", line) > 0);
    }

    @Test
    void badInputChangesNothing() {
        createItems();
        checkout.reserve(cart("held", 1, 1), HOLD);
        checkout.reserve(cart("sold", 1, 3), HOLD);
        checkout.confirm("sold");
        OrderState sold = checkout.refund("sold", "r", cover, 1);
        Map<String, ThrowableAssert.ThrowingCallable> calls = new LinkedHashMap<>();
        calls.put("cart is empty", () -> checkout.reserve(Cart.of("o"), HOLD));
        calls.put("order-ttl, which is PT168H", () -> checkout.reserve(cart("o", 1, 1), Duration.ofDays(8)));
        calls.put("hold must be from 1ms", () -> checkout.reserve(cart("o", 1, 1), Duration.ZERO));
        calls.put("to 1000000000000000", () -> checkout.reserve(cart("o", 1, Long.MAX_VALUE), HOLD));
        calls.put("by(buyer)", () -> checkout.reserve(Cart.of("o").add(cover, 1).add(phone, 1), HOLD));
        calls.put("another cart", () -> checkout.reserve(cart("held", 1, 2), HOLD));
        calls.put("or buyer", () -> checkout.reserve(cart("held", 1, 1).by("bob"), HOLD));
        calls.put("orderId must not be blank", () -> checkout.release(" "));
        calls.put("refundId has half", () -> checkout.refund("sold", "\ud800", cover, 1));
        calls.put("has 2 of", () -> checkout.refund("sold", "more", cover, 3));
        calls.put("quantity must be from 1", () -> checkout.refund("sold", "more", cover, 0));
        calls.put("has no 'cable'", () -> checkout.refund("sold", "more", "cable", 1));
        calls.put("another item or quantity", () -> checkout.refund("sold", "r", phone, 1));
        calls.forEach((cause, call) ->
                assertThatIllegalArgumentException().isThrownBy(call).withMessageContaining(cause));
        assertThatIllegalStateException()
                .isThrownBy(() -> checkout.refund("held", "r", cover, 1))
                .withMessageContaining("is RESERVED");
        assertThatIllegalStateException()
                .isThrownBy(() -> checkout.refund("o", "r", cover, 1))
                .withMessageContaining("is UNKNOWN");

        assertThat(checkout.status("o").status()).isEqualTo(UNKNOWN);
        assertThat(checkout.status("sold")).isEqualTo(sold);
        assertThat(checkout.reserve(Cart.of("held").add(cover, 1).add(phone, 1).by("ann"), HOLD)
                        .status())
                .isEqualTo(RESERVED);
        assertThat(left()).containsExactly(3L, 6L);
    }

    @Test
    void recordsHaveNoTtlWhileReservedAndLinesOutlastTheirOrdersLastChange() {
        createItems();
        long week = Duration.ofDays(7).toSeconds();
        checkout.reserve(cart("o", 1, 2), HOLD);
        List<String> lines = shop.keys("distlock:stock:*#*");
        Supplier<List<Long>> lives = () -> Stream.concat(Stream.of(Shop.record("o")), lines.stream())
                .map(key -> (Long) shop.call("TTL", key))
                .toList();
        assertThat(lives.get()).containsExactly(-1L, -1L, -1L);
        for (Runnable change :
                List.<Runnable>of(() -> checkout.confirm("o"), () -> checkout.refund("o", "r", cover, 1))) {
            change.run();
            shop.settleAll();
            assertThat(lives.get().get(0)).isBetween(week - 600, week);
            assertThat(lives.get().subList(1, 3)).allMatch(life -> life > week);
            Stream.concat(Stream.of(Shop.record("o")), lines.stream()).forEach(key -> shop.call("EXPIRE", key, 600));
        }
    }

    @Test
    void anIdThatHasBeenForgottenTakesUnitsAgain() {
        createItems();
        checkout.reserve(cart("o", 1, 2), HOLD);
        checkout.confirm("o");
        shop.settleAll();
        shop.call("DEL", Shop.record("o"));
        assertThat(checkout.reserve(cart("o", 1, 2), HOLD).status()).isEqualTo(RESERVED);
        assertThat(left()).containsExactly(3L, 5L);

        shop.call("DEL", Shop.record("o"));
        shop.settleAll();
    }

    @Test
    void readsTheDocumentedLayout() {
        stock.create(cover, 9, StockOptions.segments(1));
        String segment = shop.segments(cover).get(0);
        shop.call("SET", segment + "#try:o", "2:");
        shop.call(
                "HSET",
                Shop.record("o"),
                "status",
                "CONFIRMED",
                "attempt",
                "try",
                "buyer",
                "ann",
                "expires",
                1,
                "line:" + cover,
                "0 3 " + segment,
                "refund:r",
                "1 " + cover,
                "refunded:" + cover,
                1,
                "version",
                2,
                "settled",
                2);
        assertThat(checkout.refund("o", "r", cover, 1).lines()).isEqualTo(Map.of(cover, 2L));
        assertThat(checkout.refund("o", "s", cover, 2).buyer()).contains("ann");
        assertThat(shop.remaining(cover)).containsExactly(11L);
    }
}
