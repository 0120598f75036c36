package io.github.distlock.internal.checkout;

import static io.github.distlock.testing.Conditions.eventually;
import static io.github.distlock.testing.Conditions.finish;
import static io.github.distlock.testing.Conditions.inThread;
import static io.github.distlock.testing.Conditions.inThreads;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.github.distlock.OutcomeUnknownException;
import io.github.distlock.stock.DeductResult;
import io.github.distlock.stock.StockAdmin;
import io.github.distlock.stock.StockOptions;
import io.github.distlock.stock.StockOrder;
import io.github.distlock.stock.StockTemplate;
import io.github.distlock.stock.UnknownItemException;
import io.github.distlock.testing.App;
import io.github.distlock.testing.Relay;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class StockAdminIT extends InEachShop {
    private static final StockOptions OPTIONS = StockOptions.segments(3).limitPerBuyer(2);

    @Test
    void adjustsOnceForEachIdFromAllSegments() {
        createItems();
        StockAdmin other = shop.other.get(StockAdmin.class);
        inThreads(
                8,
                thread -> assertThat((thread % 2 == 0 ? admin : other).adjust(phone, -2, "damaged"))
                        .isTrue());
        assertThat(admin.adjust(phone, -4, "recall")).isFalse();
        assertThat(stock.remaining(phone)).isEqualTo(3);
        assertThat(List.of(
                        other.adjust(phone, 1, "found"),
                        other.adjust(phone, 1, "found"),
                        admin.adjust(phone, 0, "counted"),
                        admin.adjust(phone, -4, "recall")))
                .containsOnly(true);
        Map.of("damaged", 2L, "found", -1L, "recall", -3L, "counted", 1L)
                .forEach((id, delta) -> assertThatIllegalArgumentException()
                        .isThrownBy(() -> admin.adjust(phone, delta, id))
                        .withMessageContaining("another delta"));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> admin.adjust(phone, Long.MIN_VALUE, "all"))
                .withMessageContaining("delta must be");
        assertThatThrownBy(() -> admin.adjust("cable", 1, "r")).isInstanceOf(UnknownItemException.class);
        assertThat(stock.remaining(phone)).isZero();
    }

    @ParameterizedTest
    @ValueSource(strings = {"everything", "a segment", "its key", "a key of format 1"})
    void restoresRecordsAndCountsAndNoInstanceSellsFromWhatSurvived(String lost) {
        shop.other.stock().create(phone, 1500, OPTIONS);
        switch (lost) {
            case "everything" -> shop.servers().forEach(server -> server.call("FLUSHALL"));
            case "a segment" -> shop.call("DEL", shop.segments(phone).get(1));
            case "its key" -> shop.call("DEL", key());
            default -> {
                shop.call("HDEL", key(), "traced");
                shop.keys("distlock:segments:*").forEach(set -> shop.call("DEL", set));
                stock.remaining(phone);
                eventually(() -> assertThat(shop.call("HGET", key(), "traced")).isEqualTo("1"));
                shop.call("DEL", key());
            }
        }
        List<StockOrder> sold = IntStream.range(0, 1490)
                .mapToObj(i -> StockOrder.of(phone, "o" + i, 1).by("b:" + i / 2))
                .toList();
        admin.restore(phone, 1500, OPTIONS, sold);

        StockTemplate cached = shop.other.stock();
        assertThat(IntStream.range(0, 20)
                        .mapToObj(i ->
                                cached.deduct(StockOrder.of(phone, "new", 1).by("n" + i))))
                .filteredOn(DeductResult::isSuccess)
                .hasSize(10);
        assertThat(sold).map(cached::deduct).containsOnly(DeductResult.ALREADY_DEDUCTED);
        assertThat(cached.refund(sold.get(0))).isTrue();
        assertThat(Stream.of("b:1", "b:0")
                        .map(buyer ->
                                cached.deduct(StockOrder.of(phone, "more", 1).by(buyer))))
                .containsExactly(DeductResult.LIMIT_REACHED, DeductResult.DEDUCTED);
        stock.delete(phone);
        assertThat(shop.keys("*")).allMatch(key -> (Long) shop.call("TTL", key) > 0);
    }

    @Test
    void aDeleteStopsAllSalesThoughTheItemsKeyIsLost() {
        shop.other.stock().create(phone, 9, OPTIONS);
        shop.call("DEL", key());
        assertThat(stock.delete(phone)).isFalse();
        assertThatThrownBy(() ->
                        shop.other.stock().deduct(StockOrder.of(phone, "o", 1).by("ann")))
                .isInstanceOf(UnknownItemException.class);
        assertThat(shop.keys("*")).isEmpty();
    }

    @Test
    void aRestoreThatFailsAfterItHasStoppedTheSalesDoesNotSayThatNothingHappened() {
        createItems();
        shop.call("DEL", shop.segments(phone).get(0));
        shop.relays.forEach(relay -> relay.loseRequests(request -> request.contains("distlock:segments")));
        try (App cut = shop.relayed("1s")) {
            eventually(() -> cut.stock().remaining(cover));
            assertThatThrownBy(() -> cut.get(StockAdmin.class).restore(phone, 5, OPTIONS, List.of()))
                    .isInstanceOf(OutcomeUnknownException.class)
                    .hasMessageContaining("Run it again");
        }
    }

    @Test
    void aWholeItemAndBadOrdersAreRefusedBeforeAnythingChanges() {
        createItems();
        assertThatIllegalStateException()
                .isThrownBy(() -> admin.restore(phone, 9, OPTIONS, List.of()))
                .withMessageContaining("exists whole");
        assertThat(stock.remaining(phone)).isEqualTo(5);

        shop.call("DEL", shop.segments(phone).get(0));
        List<String> before = shop.keys("*");
        StockOrder order = StockOrder.of(phone, "o", 2).by("ann");
        Map.of(
                        "listed twice", List.of(order, order),
                        "another item", List.of(StockOrder.of(cover, "o", 1).by("ann")),
                        "by(buyer)", List.of(StockOrder.of(phone, "o", 1)),
                        "more than the total",
                                List.of(
                                        order,
                                        StockOrder.of(phone, "p", Long.MAX_VALUE)
                                                .by("bob")))
                .forEach((cause, sold) -> assertThatIllegalArgumentException()
                        .isThrownBy(() -> admin.restore(phone, 5, OPTIONS, sold))
                        .withMessageContaining(cause));
        assertThat(shop.keys("*")).containsExactlyInAnyOrderElementsOf(before);
    }

    /** The restore is held up just before it loads its orders, or just before it puts the item on sale. */
    @ParameterizedTest
    @ValueSource(strings = {"ann:o", "PUBLISH"})
    void aCreateOvertakesARestoreWhichSellsNothingMeanwhile(String step) {
        CompletableFuture<Boolean> reached = new CompletableFuture<>();
        shop.relays.forEach(relay -> relay.loseRequests(request -> {
            boolean held = request.contains(step);
            if (held) {
                reached.complete(true);
            }
            return held;
        }));
        try (App slow = shop.relayed("30s")) {
            Future<Throwable> restore = inThread(() -> catchThrowable(() -> slow.get(StockAdmin.class)
                    .restore(
                            phone,
                            5,
                            OPTIONS,
                            List.of(StockOrder.of(phone, "o", 1).by("ann")))));
            finish(reached);
            assertThatThrownBy(() -> stock.remaining(phone))
                    .isInstanceOf(UnknownItemException.class)
                    .hasMessageContaining("being restored");
            assertThat(stock.create(phone, 7, StockOptions.segments(1))).isTrue();
            shop.relays.forEach(Relay::heal);
            assertThat(finish(restore))
                    .isInstanceOf(IllegalStateException.class)
                    .hasMessageContaining("overtaken");
        }
        assertThat(stock.remaining(phone)).isEqualTo(7);
        assertThat(shop.keys("distlock:segments:*")).hasSize(1);
    }

    @Test
    void aCartThatWasSoldBeforeARestoreIsRefundedAsTheManualSays() {
        createItems();
        checkout.reserve(cart("o", 2, 3), HOLD);
        checkout.confirm("o");
        stock.delete(phone);
        admin.restore(phone, 5, OPTIONS, List.of(StockOrder.of(phone, "o", 2).by("ann")));

        assertThatIllegalStateException()
                .isThrownBy(() -> checkout.refund("o", "r", phone, 1))
                .withMessageContaining("rebuilt");
        assertThat(checkout.refund("o", "r", cover, 1).lines()).isEqualTo(Map.of(phone, 2L, cover, 2L));
        assertThat(stock.refund(StockOrder.of(phone, "o", 2).by("ann"))).isTrue();
        assertThat(left()).containsExactly(5L, 7L);
    }

    private String key() {
        return "distlock:stock:item:" + phone;
    }
}
