package io.github.distlock.internal.stock;

import static io.github.distlock.testing.Conditions.eventually;
import static io.github.distlock.testing.Conditions.inThreads;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.github.distlock.stock.DeductResult;
import io.github.distlock.stock.StockAdmin;
import io.github.distlock.stock.StockOptions;
import io.github.distlock.stock.StockOrder;
import io.github.distlock.stock.StockTemplate;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What stock must do on any store. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
public abstract class StockContract {
    protected StockTemplate stock;
    protected StockTemplate other;
    protected StockAdmin admin;
    String item;

    @BeforeEach
    protected void newItem() {
        item = "{it} em:库" + UUID.randomUUID();
    }

    @Test
    void sellsEveryUnitThoughAllOrdersHaveOneHome() {
        stock.create(item, 10, StockOptions.segments(4));
        assertThat(IntStream.range(0, 11).mapToObj(i -> stock.deduct(order(i, 1).by("one buyer"))))
                .endsWith(DeductResult.SOLD_OUT)
                .filteredOn(DeductResult::isSuccess)
                .hasSize(10);
        assertThat(stock.deduct(order(3, 1).by("one buyer")))
                .as("the cached verdict hides no duplicate")
                .isEqualTo(DeductResult.ALREADY_DEDUCTED);
    }

    @Test
    void aBuyerWithALimitOfOneGetsOneOfTwoHundredAndAnotherAfterARefund() {
        stock.create(item, 100, StockOptions.segments(3).limitPerBuyer(1));
        List<StockOrder> sold = new CopyOnWriteArrayList<>();
        inThreads(200, i -> {
            if ((i % 2 == 0 ? stock : other).deduct(order(i, 1).by("greedy")) != DeductResult.LIMIT_REACHED) {
                sold.add(order(i, 1).by("greedy"));
            }
        });
        assertThat(sold).hasSize(1);
        assertThat(stock.remaining(item)).isEqualTo(99);
        stock.refund(sold.get(0));
        assertThat(stock.deduct(order(999, 1).by("greedy"))).isEqualTo(DeductResult.DEDUCTED);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> stock.deduct(order(1, 1)))
                .withMessageContaining("by(buyer)");
    }

    @Test
    void noRefundTakesTheStockAboveWhatWasLoaded() {
        stock.create(item, 5, StockOptions.segments(2));
        stock.deduct(order(1, 2));
        assertThat(List.of(stock.refund(order(1, 2)), other.refund(order(1, 2)), stock.refund(order(2, 2))))
                .containsExactly(true, false, false);
        assertThat(List.of(stock.deduct(order(1, 2)), stock.deduct(order(2, 2))))
                .containsOnly(DeductResult.CANCELLED);
        assertThat(stock.remaining(item)).isEqualTo(5);
    }

    @Test
    void aRefundOfAnotherQuantityIsRefusedAndChangesNothing() {
        stock.create(item, 5, StockOptions.segments(2));
        stock.deduct(order(1, 3));
        for (long wrong : new long[] {1, 4}) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> stock.refund(order(1, wrong)))
                    .withMessageContaining("another quantity");
        }
        assertThat(stock.remaining(item)).isEqualTo(2);
        assertThat(stock.refund(order(1, 3))).isTrue();
        assertThatIllegalArgumentException().isThrownBy(() -> stock.refund(order(1, 1)));
        assertThat(stock.remaining(item)).isEqualTo(5);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 7})
    void aRefundThatLeavesTheBuyerOutOrAddsOneIsRefused(int segments) {
        admin.restore(
                item, 9, StockOptions.segments(segments), List.of(order(0, 1).by("ann"), order(1, 1)));
        stock.deduct(order(2, 2).by("ann"));
        stock.deduct(order(3, 2));
        for (StockOrder wrong : List.of(
                order(0, 1),
                order(1, 1).by("ann"),
                order(2, 2),
                order(2, 2),
                order(3, 2).by("ann"))) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> other.refund(wrong))
                    .withMessageContaining("buyer");
        }
        assertThat(stock.remaining(item)).isEqualTo(3);
        assertThat(List.of(order(4, 1), order(4, 1).by("ann"), order(2, 2).by("bob")))
                .as("orders that have not arrived")
                .noneMatch(stock::refund);
        assertThat(List.of(order(0, 1).by("ann"), order(1, 1), order(2, 2).by("ann"), order(3, 2)))
                .allMatch(stock::refund);
        assertThat(stock.remaining(item)).isEqualTo(9);
    }

    @Test
    void aTopUpEndsSoldOutAtOnceHereAndSoonElsewhere() {
        stock.create(item, 0, StockOptions.segments(3));
        assertThat(List.of(stock.deduct(order(1, 1)), other.deduct(order(2, 1))))
                .containsOnly(DeductResult.SOLD_OUT);
        stock.add(item, 2);
        assertThat(stock.deduct(order(1, 1))).isEqualTo(DeductResult.DEDUCTED);
        eventually(() -> assertThat(other.deduct(order(2, 1))).isEqualTo(DeductResult.DEDUCTED));
    }

    @Test
    void countsExactlyUpToItsLimitAndRefusesTheRest() {
        long most = 1_000_000_000_000_000L;
        assertThatIllegalArgumentException().isThrownBy(() -> order(1, 0));
        assertThatIllegalArgumentException().isThrownBy(() -> stock.create(item, most + 1, StockOptions.segments(2)));
        stock.create(item, most, StockOptions.segments(2));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> stock.add(item, 1))
                .withMessageContaining("in all");
        for (int i = 0; i < 60; i++) {
            assertThat(stock.deduct(order(i, most - 1))).isEqualTo(DeductResult.DEDUCTED);
            assertThat(stock.remaining(item)).isOne();
            stock.refund(order(i, most - 1));
        }
        stock.deduct(order(99, 1));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> stock.deduct(order(99, 2)))
                .withMessageContaining("another quantity");
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3, 4, 5})
    void soldPlusRemainingIsWhatWasLoadedUnderConcurrentOrdersRefundsAndTopUps(long seed) {
        AtomicLong loaded = new AtomicLong(100);
        Map<Integer, Long> sold = new ConcurrentHashMap<>();
        Map<Integer, Long> refunded = new ConcurrentHashMap<>();
        stock.create(item, loaded.get(), StockOptions.segments((int) seed + 1));
        inThreads(8, thread -> {
            Random random = new Random(seed * 100 + thread);
            StockTemplate own = thread % 2 == 0 ? stock : other;
            for (int i = 0; i < 60; i++) {
                int id = random.nextInt(150);
                StockOrder order = order(id, 1 + id % 7);
                int action = random.nextInt(10);
                if (action == 0) {
                    own.add(item, order.quantity());
                    loaded.addAndGet(order.quantity());
                } else if (action == 1 ? own.refund(order) : own.deduct(order) == DeductResult.DEDUCTED) {
                    assertThat((action == 1 ? refunded : sold).put(id, order.quantity()))
                            .as("order %d takes effect once", id)
                            .isNull();
                }
            }
        });
        assertThat(sold).containsAllEntriesOf(refunded);
        long left = loaded.get()
                - sold.entrySet().stream()
                        .filter(sale -> !refunded.containsKey(sale.getKey()))
                        .mapToLong(Map.Entry::getValue)
                        .sum();
        assertThat(stock.remaining(item)).isEqualTo(left);
        stock.add(item, 1);
        assertThat(List.of(stock.deduct(order(-1, left + 2)), stock.deduct(order(-2, left + 1))))
                .containsExactly(DeductResult.SOLD_OUT, DeductResult.DEDUCTED);
    }

    @Test
    void noOrderHearsSoldOutWhileThereAreUnitsForAll() {
        stock.create(item, 32 * 3, StockOptions.segments(7));
        inThreads(
                32,
                i -> assertThat((i % 2 == 0 ? stock : other).deduct(order(i, 3)))
                        .isEqualTo(DeductResult.DEDUCTED));
    }

    StockOrder order(int id, long quantity) {
        return StockOrder.of(item, "order{" + id + "}", quantity);
    }
}
