package io.github.distlock.internal.ledger;

import static io.github.distlock.stock.DeductResult.ALREADY_DEDUCTED;
import static io.github.distlock.testing.Conditions.inThreads;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.github.distlock.stock.OrderStatus;
import io.github.distlock.stock.StockAdmin;
import io.github.distlock.stock.UnknownItemException;
import io.github.distlock.testing.App;
import io.github.distlock.testing.Relay;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The ledger takes over what lived in Redis alone. {@code StoredKeysIT} does the same with what each release has stored. */
abstract class AdoptionContract extends InMall {
    private final String cover = item + " cover";
    private final App old;

    AdoptionContract(Mall mall) {
        super(mall);
        old = new App(redis, Mall.PATIENT);
    }

    /** Of 700 units, 600 are sold, 2 are in a sold cart and 1 is held. */
    @BeforeEach
    void sellInRedisAlone() {
        old.get(StockAdmin.class)
                .restore(
                        item,
                        700,
                        ANY.limitPerBuyer(3),
                        IntStream.range(0, 600).mapToObj(this::order).toList());
        old.stock().create(cover, 9, ANY);
        old.checkout().reserve(cart(600).add(item, 2).add(cover, 2), HOLD);
        old.checkout().confirm(id(600));
        old.checkout().refund(id(600), "first", item, 1);
        old.checkout().reserve(cart(601).add(cover, 1), HOLD);
    }

    @AfterEach
    void stopOld() {
        old.close();
    }

    @Test
    void twoInstancesAdoptAnItemOnceAndWhole() {
        inThreads(
                4,
                thread -> assertThat((thread % 2 == 0 ? one : other).stock.remaining(item))
                        .isEqualTo(97));

        assertThatThrownBy(() -> old.stock().deduct(order(700))).hasMessageContaining("has its ledger");
        assertGoesOn();
        assertThat(redis.keys("*")).isNotEmpty().noneMatch(key -> key.matches("distlock:(segments|stock:\\{).*"));
    }

    @Test
    void aSnapshotFromBeforeItsAdoptionChangesNothing() {
        redis.call("SAVE");
        assertThat(sell(one, 700, 703)).isEqualTo(3);
        assertThat(stock.delete(cover)).isTrue();

        redis.crashToSnapshot();

        assertLeft(94);
        assertThatThrownBy(() -> stock.remaining(cover)).isInstanceOf(UnknownItemException.class);
        assertThat(redis.keys("distlock:stock:{*"))
                .allMatch(key -> (Long) redis.call("TTL", key) > 0 || key.contains("#"));
    }

    @Test
    void anAdoptionThatIsCutOffAtAnyStepIsFinishedByTheNext() {
        AtomicInteger left = new AtomicInteger();
        try (Relay wire = new Relay(redis.port());
                Till dying = new Till(mall.database.url(), wire, "distlock.lua.timeout=200ms")) {
            wire.loseRequests(request ->
                    request.contains("EVAL") && request.contains("distlock:stock") && left.getAndDecrement() <= 0);
            for (int requests = 0; catchThrowable(() -> dying.stock.create(item, 700, ANY)) != null; requests++) {
                left.set(requests);
            }
        }

        assertGoesOn();
    }

    @Test
    void aRefundOfAnOrderThatRedisHadForgottenThrows() {
        redis.keys("distlock:stock:*:" + id(7)).forEach(key -> redis.call("DEL", key));

        assertThatIllegalStateException()
                .isThrownBy(() -> stock.refund(order(7)))
                .withMessageContaining("adjust");
        assertLeft(97);
    }

    @Test
    void anItemThatHasLostASegmentIsRefusedUntilItIsRestored() {
        redis.keys("distlock:stock:{*:1").forEach(key -> redis.call("DEL", key));

        assertThatThrownBy(() -> stock.deduct(order(700))).hasMessageContaining("lost a segment");
        assertThat(stock.create(item, 700, ANY)).isFalse();
        assertThat(stock.delete(cover)).isTrue();
        one.admin.restore(item, 5, ONE_EACH, List.of(order(1)));

        assertLeftForGood(4);
    }

    private void assertGoesOn() {
        assertLeft(97);
        assertThat(other.checkout.confirm(id(601)).status()).isEqualTo(OrderStatus.CONFIRMED);
        assertThat(stock.remaining(cover)).isEqualTo(6);
        redis.call("FLUSHALL");
        assertThat(Stream.of(0, 599).map(number -> stock.deduct(order(number)))).containsOnly(ALREADY_DEDUCTED);
        assertThat(checkout.refund(id(600), "first", item, 1).lines()).isEqualTo(Map.of(item, 2L, cover, 2L));
        assertThat(Stream.of(5, 600, 601)
                        .map(buyer -> IntStream.range(0, 4)
                                .filter(i -> stock.deduct(order(1000 + i).by("buyer " + buyer))
                                        .isSuccess())
                                .count()))
                .as("what is left of each buyer's allowance")
                .containsExactly(2L, 1L, 2L);
        assertThat(stock.refund(order(5))).isTrue();
        assertThat(stock.refund(order(9999))).isFalse();
        assertLeft(93);
    }
}
