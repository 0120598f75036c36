package io.github.distlock.internal.ledger;

import static io.github.distlock.stock.DeductResult.ALREADY_DEDUCTED;
import static io.github.distlock.stock.DeductResult.DEDUCTED;
import static io.github.distlock.testing.Conditions.eventually;
import static io.github.distlock.testing.Conditions.finish;
import static io.github.distlock.testing.Conditions.inThread;
import static io.github.distlock.testing.Conditions.inThreads;
import static io.github.distlock.testing.Conditions.insist;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.github.distlock.internal.checkout.Order;
import io.github.distlock.internal.checkout.Orders;
import io.github.distlock.internal.ledger.mirror.Mirror;
import io.github.distlock.internal.ledger.model.Entry;
import io.github.distlock.internal.ledger.model.Generation;
import io.github.distlock.internal.stock.CartLine;
import io.github.distlock.internal.stock.SaleWindow;
import io.github.distlock.internal.stock.Stock;
import io.github.distlock.internal.stock.StockContext;
import io.github.distlock.stock.DeductResult;
import io.github.distlock.stock.OrderState;
import io.github.distlock.stock.OrderStatus;
import io.github.distlock.stock.StockOrder;
import io.github.distlock.testing.App;
import io.github.distlock.testing.Proxy;
import io.github.distlock.testing.RedisProcess;
import io.github.distlock.testing.Relay;
import io.github.distlock.testing.Rules;
import io.github.distlock.testing.SqlServer;
import io.github.distlock.testing.Timers;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The ledger is right whatever Redis forgets. */
abstract class LossContract extends InMall {
    LossContract(Mall mall) {
        super(mall);
    }

    @Test
    void aStartUpCreateAfterAnEmptyRestartChangesNothing() {
        stock.create(item, 10, ONE_EACH);
        assertThat(sell(one, 0, 12)).isEqualTo(10);
        redis.kill();
        redis.start();

        assertThat(other.stock.create(item, 10, ONE_EACH)).isFalse();

        assertThat(sell(other, 12, 24)).isZero();
        assertThat(stock.deduct(order(3))).isEqualTo(ALREADY_DEDUCTED);
    }

    @Test
    void aSnapshotThatHasTooFewUnitsHidesNoneAndRefusesNoRepeat() {
        stock.create(item, 1, ONE_EACH);
        sell(other, 0, 2);
        redis.call("SAVE");
        stock.add(item, 3);
        sell(one, 2, 4);

        redis.crashToSnapshot();

        assertThat(other.stock.deduct(order(2))).isEqualTo(ALREADY_DEDUCTED);
        assertThat(other.stock.deduct(order(9).by("buyer 3"))).isEqualTo(DeductResult.LIMIT_REACHED);
        assertThat(sell(other, 4, 9)).isOne();
    }

    /** As behind a proxy, where no connection breaks. */
    @Test
    void aSnapshotThatComesBackUnseenIsFoundOut() {
        stock.create(item, 0, ONE_EACH);
        assertLeft(0);
        String mirror = mirror();
        redis.call("COPY", mirror, "old");
        stock.add(item, 2);
        sell(one, 0, 1);

        redis.call("RENAME", "old", mirror);

        assertThat(stock.deduct(order(0))).isEqualTo(ALREADY_DEDUCTED);
        assertThat(sell(other, 1, 9)).isOne();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"distlock:mirror:*}", "distlock:mirror:*:holds", "distlock:stock:*", "distlock:checkout:*", "*"})
    void noEvictedKeyCostsASaleOrARefund(String evicted) {
        stock.create(item, 2, ONE_EACH);
        stock.deduct(order(1));
        checkout.reserve(cart(2), HOLD);
        OrderState sold = checkout.confirm(id(2));

        redis.keys(evicted).forEach(key -> redis.call("DEL", key));

        assertThat(other.stock.deduct(order(1))).isEqualTo(ALREADY_DEDUCTED);
        assertThat(List.of(
                        other.checkout.reserve(cart(2), HOLD),
                        checkout.status(id(2)),
                        checkout.confirm(id(2)),
                        checkout.release(id(2))))
                .containsOnly(sold);
        assertThatIllegalArgumentException().isThrownBy(() -> checkout.reserve(cart(2).add(item, 1), HOLD));
        assertLeft(0);
        assertThat(other.stock.refund(order(1))).isTrue();
        Stream.of(one, other).forEach(till -> till.checkout.refund(id(2), "refund", item, 1));
        assertThat(List.of(stock.deduct(order(3).by("buyer 1")), stock.deduct(order(4).by("buyer 2"))))
                .containsOnly(DEDUCTED);
        assertLeftForGood(0);
    }

    @Test
    void anOrderOutlivesItsTtl() {
        try (RedisProcess own = new RedisProcess();
                Till brief = new Till(mall.database.url(), own, "distlock.stock.order-ttl=3s")) {
            insist(() -> brief.stock.create(item, 2, ONE_EACH));
            insist(() -> brief.stock.deduct(order(1)));
            AtomicInteger cart = new AtomicInteger(10);
            eventually(() -> {
                brief.checkout.reserve(cart(cart.incrementAndGet()).by("buyer 2"), Duration.ofSeconds(3));
                assertThat(insist(() -> brief.checkout.confirm(id(cart.get()))).status())
                        .isEqualTo(OrderStatus.CONFIRMED);
            });
            eventually(() -> assertThat(own.keys("distlock:checkout:*")).isEmpty());

            try (Till later = new Till(mall.database.url(), own, Mall.PATIENT)) {
                assertThat(later.stock.deduct(order(1))).isEqualTo(ALREADY_DEDUCTED);
                assertThat(later.stock.refund(order(1))).isTrue();
                assertThat(later.checkout
                                .refund(id(cart.get()), "late", item, 1)
                                .lines())
                        .containsEntry(item, 0L);
                assertThat(Stream.of(1, 2)
                                .map(buyer ->
                                        later.stock.deduct(order(2 + buyer).by("buyer " + buyer))))
                        .containsOnly(DEDUCTED);
            }
        }
    }

    @Test
    void aHoldThatRedisHasForgottenIsGoneAndOneWithNoRecordEndsByItself() {
        stock.create(item, 2, ONE_EACH);
        checkout.reserve(cart(1), HOLD);
        redis.keys("distlock:mirror:*").forEach(key -> redis.call("DEL", key));
        checkout.reserve(cart(2), Duration.ofMillis(500));
        redis.keys("distlock:checkout:*:" + id(2)).forEach(key -> redis.call("DEL", key));

        assertThat(checkout.confirm(id(1)).refusedItem()).contains(item);
        assertThat(checkout.confirm(id(2)).status()).isEqualTo(OrderStatus.UNKNOWN);
        eventually(() -> assertLeft(2));
    }

    @Test
    void aSnapshotCannotReleaseASoldCart() {
        stock.create(item, 2, ONE_EACH);
        Stream.of(1, 2).forEach(number -> checkout.reserve(cart(number), HOLD));
        redis.call("SAVE");
        checkout.confirm(id(1));
        Till.Open<OrderState> open = one.begin(() -> checkout.confirm(id(2)));

        redis.crashToSnapshot();

        assertThat(other.checkout.release(id(1)).status()).isEqualTo(OrderStatus.CONFIRMED);
        assertThat(other.checkout.release(id(2)).status()).isEqualTo(OrderStatus.RELEASED);
        assertThatThrownBy(() -> open.end(true)).hasMessageContaining("is not sold");
        assertLeftForGood(1);
    }

    @Test
    void norCanItWhereAProxyHidesTheRestart() throws IOException {
        stock.create(item, 1, ONE_EACH);
        checkout.reserve(cart(1), HOLD);
        redis.call("SAVE");
        try (Proxy proxy = new Proxy(redis).with(Rules.lacks("INFO"));
                Till till = new Till(mall.database.url(), proxy, Mall.PATIENT)) {
            Till.Open<OrderState> open = till.begin(() -> till.checkout.confirm(id(1)));

            redis.crashToSnapshot();

            assertThat(other.checkout.release(id(1)).status()).isEqualTo(OrderStatus.RELEASED);
            assertThatThrownBy(() -> open.end(true)).hasMessageContaining("is not sold");
        }
        assertLeftForGood(1);
    }

    @Test
    void aConfirmationWithNoTransactionIsCheckedToo() {
        stock.create(item, 1, ONE_EACH);
        checkout.reserve(cart(1), HOLD);
        redis.call("SAVE");
        try (Till till = new Till(mall.database.url(), redis, Mall.PATIENT, new Timers(Followers.FOLLOW))) {
            till.stock.remaining(item);
            AtomicBoolean first = new AtomicBoolean(true);
            till.pool.beforeEachStatement(() -> {
                if (first.getAndSet(false)) {
                    redis.crashToSnapshot();
                    assertThat(finish(inThread(() -> other.checkout.release(id(1))))
                                    .status())
                            .isEqualTo(OrderStatus.RELEASED);
                }
            });

            assertThatThrownBy(() -> till.checkout.confirm(id(1))).hasMessageContaining("is not sold");
        }
        assertLeftForGood(1);
    }

    @Test
    void theUnitsOfAClientThatHasDiedGoBackOnSale() {
        stock.create(item, 1, ONE_EACH);
        try (Relay wire = new Relay(redis.port());
                Till dying = new Till(mall.database.url(), wire)) {
            Till.Open<DeductResult> sale = dying.begin(() -> insist(() -> dying.stock.deduct(order(1))));
            wire.close();
            sale.end(false);
        }

        eventually(() -> assertThat(stock.deduct(order(2))).isEqualTo(DEDUCTED));
    }

    @Test
    void aClientThatDiesInsideCreateLeavesNoKeyForGood() {
        AtomicInteger left = new AtomicInteger(-1);
        List<String> names = new ArrayList<>();
        try (RedisProcess own = new RedisProcess();
                Relay wire = new Relay(own.port());
                Till dying = new Till(mall.database.url(), wire, "distlock.lua.timeout=300ms");
                Till next = new Till(mall.database.url(), own, Mall.PATIENT)) {
            wire.loseRequests(request ->
                    Relay.isCall(request) && !request.contains("distlock:checkout") && left.getAndDecrement() <= 0);
            for (int requests = 0; left.get() < 0; requests++) {
                String name = item + requests;
                left.set(requests);
                var unused = catchThrowable(() -> dying.stock.create(name, 5, ANY));
                names.add(name);

                eventually(() -> {
                    names.forEach(next.stock::delete);
                    assertThat(own.keys("*")).allMatch(key -> (Long) own.call("TTL", key) != -1);
                });
            }
        }
    }

    @Test
    void twoInstancesRebuildWhileSalesCommit() {
        List<StockOrder> sold = IntStream.range(0, 3000).mapToObj(this::order).toList();
        one.admin.restore(item, 3100, ONE_EACH, sold);
        Till.Open<DeductResult> open = one.begin(() -> stock.deduct(order(3000)));
        redis.call("FLUSHALL");
        AtomicLong sales = new AtomicLong();

        inThreads(7, thread -> {
            if (thread == 6) {
                open.end(true);
                redis.call("FLUSHALL");
            } else {
                sales.addAndGet(sell(thread % 2 == 0 ? one : other, 4000 + thread * 30, 4030 + thread * 30));
            }
        });

        assertThat(sales).hasValue(99);
        assertThat(Stream.of(0, 1500, 3000).map(number -> other.stock.deduct(order(number))))
                .containsOnly(ALREADY_DEDUCTED);
        assertThat(other.stock.deduct(order(9999).by("buyer 2999"))).isEqualTo(DeductResult.LIMIT_REACHED);
    }

    @Test
    void anItemKnowsItsLedger() {
        stock.create(item, 5, ANY);
        checkout.reserve(cart(1), HOLD);

        try (SqlServer second = SqlServer.h2();
                Till stranger = new Till(second.url(), redis, Mall.PATIENT);
                App bare = new App(redis)) {
            for (App app : List.of(stranger.app, bare)) {
                List<ThrowableAssert.ThrowingCallable> calls = List.of(
                        () -> app.stock().create(item, 5, ANY),
                        () -> app.stock().deduct(order(2)),
                        () -> app.stock().remaining(item),
                        () -> app.stock().delete(item),
                        () -> app.checkout().reserve(cart(2), HOLD),
                        () -> app.checkout().confirm(id(1)));
                calls.forEach(
                        call -> assertThatThrownBy(call).hasMessageContainingAll(item, "has its ledger in a database"));
            }
        }
        assertThat(checkout.confirm(id(1)).status()).isEqualTo(OrderStatus.CONFIRMED);
        assertLeftForGood(4);
    }

    @Test
    void anItemThatWasCreatedInRedisAloneWhileRedisHadLostTheLedgersIsNotDeleted() {
        stock.create(item, 5, ANY);
        redis.call("FLUSHALL");

        try (App bare = new App(redis)) {
            bare.stock().create(item, 9, ANY);

            assertThatThrownBy(() -> stock.deduct(order(1)))
                    .hasMessageContainingAll(item, "Redis has another of that name");
            assertThat(bare.stock().remaining(item)).isEqualTo(9);
            bare.stock().delete(item);
        }
        assertThat(stock.deduct(order(1)).isSuccess()).isTrue();
        assertLeftForGood(4);
    }

    @Test
    void aCartThatItsConfirmationHasRefusedIsRememberedForAsLongAsItsRow() {
        stock.create(item, 1, ANY);
        checkout.reserve(cart(1), HOLD);
        redis.call("DEL", mirror());
        assertThat(checkout.confirm(id(1)).status()).isEqualTo(OrderStatus.SOLD_OUT);
        eventually(() -> assertThat((Long) redis.call(
                        "TTL", redis.keys("distlock:checkout:*}:" + id(1)).get(0)))
                .isGreaterThan(3600));
    }

    @Test
    void aLateHoldOfAnEarlierAttemptLeavesTheLaterOnesAlone() {
        stock.create(item, 1, ANY);
        checkout.reserve(cart(1), HOLD);
        StockContext context = one.app.get(Stock.class).context();
        Order order = finish(new Orders(context).read(id(1), context.deadline()));
        CartLine line = order.lines().get(0);
        Mirror mirror = Mirror.of(context, line);
        Generation generation = new Generation(item, mirror.generation(), 0, SaleWindow.ALWAYS);
        Mirror.Wish late =
                new Uncommitted().wish(generation, Entry.cartSale(generation, line, 1), "earlier", Mirror.Need.NEW);

        assertThat(finish(mirror.reserve(late, order.expiry(), order.lapse() - 1, Mirror.CAUGHT_UP, context.deadline()))
                        .isGranted())
                .isFalse();
        checkout.release(id(1));
        assertLeft(1);
    }
}
