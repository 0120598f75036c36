package io.github.distlock.internal.ledger;

import static io.github.distlock.stock.DeductResult.ALREADY_DEDUCTED;
import static io.github.distlock.stock.DeductResult.DEDUCTED;
import static io.github.distlock.testing.Conditions.eventually;
import static io.github.distlock.testing.Conditions.finish;
import static io.github.distlock.testing.Conditions.holdsFor;
import static io.github.distlock.testing.Conditions.inThread;
import static io.github.distlock.testing.Conditions.inThreads;
import static io.github.distlock.testing.Conditions.insist;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatNoException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.distlock.OutcomeUnknownException;
import io.github.distlock.internal.ledger.mirror.Mirror;
import io.github.distlock.internal.ledger.model.Generation;
import io.github.distlock.stock.Cart;
import io.github.distlock.stock.DeductResult;
import io.github.distlock.stock.OrderState;
import io.github.distlock.stock.OrderStatus;
import io.github.distlock.stock.StockOrder;
import io.github.distlock.stock.UnknownItemException;
import io.github.distlock.testing.App;
import io.github.distlock.testing.Pool;
import io.github.distlock.testing.RedisProcess;
import io.github.distlock.testing.Timers;
import java.sql.Connection;
import java.sql.Savepoint;
import java.util.List;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.jdbc.datasource.LazyConnectionDataSourceProxy;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** The ledger follows the caller's transaction. */
abstract class TransactionContract extends InMall {
    TransactionContract(Mall mall) {
        super(mall);
    }

    @Test
    void aSaleThatRollsBackHasNotHappened() {
        stock.create(item, 1, ONE_EACH);

        assertThat(one.rollBack(() -> stock.deduct(order(1)))).isEqualTo(DEDUCTED);

        assertLeft(1);
        assertThat(other.commit(() -> other.stock.deduct(order(1)))).isEqualTo(DEDUCTED);
        assertLeftForGood(0);
    }

    @Test
    void refundedUnitsGoOnSaleOnlyWithTheCommit() {
        stock.create(item, 1, ONE_EACH);
        stock.deduct(order(1));
        for (boolean commits : List.of(false, true)) {
            Till.Open<Boolean> refund = one.begin(() -> stock.refund(order(1)));

            assertThat(refund.result()).isTrue();
            assertThat(other.stock.deduct(order(2))).isEqualTo(DeductResult.SOLD_OUT);
            refund.end(commits);
            assertLeft(commits ? 1 : 0);
        }
        assertThat(other.stock.deduct(order(1))).isEqualTo(DeductResult.CANCELLED);
    }

    @Test
    void aCreationThatRollsBackLeavesNothing() {
        try (RedisProcess own = new RedisProcess();
                Till till = new Till(mall.database.url(), own, Mall.PATIENT)) {
            assertThat(till.rollBack(() -> till.stock.create(item, 9, ANY) && sell(till, 0, 2) == 2))
                    .isTrue();

            assertThatThrownBy(() -> till.stock.remaining(item)).isInstanceOf(UnknownItemException.class);
            assertThat(own.keys("distlock:*")).isEmpty();
        }
    }

    @Test
    void everyOtherWriteRollsBackToo() {
        stock.create(item, 5, ANY);
        checkout.reserve(cart(1), HOLD);
        checkout.reserve(cart(2), HOLD);
        checkout.confirm(id(2));
        one.rollBack(() -> {
            stock.add(item, 100);
            assertThat(one.admin.adjust(item, -50, "request")).isTrue();
            assertThat(checkout.confirm(id(1)).status()).isEqualTo(OrderStatus.CONFIRMED);
            assertThat(checkout.refund(id(2), "refund", item, 1).lines()).containsEntry(item, 0L);
            assertThat(stock.remaining(item)).isEqualTo(54);
            assertThat(stock.delete(item)).isTrue();
            return assertThatThrownBy(() -> stock.remaining(item)).isInstanceOf(UnknownItemException.class);
        });

        assertLeft(3);
        assertThat(other.checkout.status(id(1)).status()).isEqualTo(OrderStatus.RESERVED);
        assertThat(other.checkout.status(id(2)).lines()).containsEntry(item, 1L);
        assertThat(other.admin.adjust(item, -1, "request")).isTrue();
        assertThat(other.checkout.confirm(id(1)).status()).isEqualTo(OrderStatus.CONFIRMED);
        assertLeftForGood(2);
    }

    @Test
    void aTransactionSeesItsOwnWrites() {
        one.commit(() -> {
            stock.create(item, 100, ONE_EACH);
            assertThat(sell(one, 0, 99)).isEqualTo(99);
            assertThat(stock.deduct(order(0))).isEqualTo(ALREADY_DEDUCTED);
            assertThat(checkout.reserve(cart(100), HOLD).status()).isEqualTo(OrderStatus.RESERVED);
            assertThat(stock.deduct(order(101))).isEqualTo(DeductResult.SOLD_OUT);
            assertThat(List.of(checkout.confirm(id(100)), checkout.confirm(id(100)), checkout.release(id(100))))
                    .extracting(OrderState::status)
                    .containsOnly(OrderStatus.CONFIRMED);
            assertThat(stock.refund(order(5))).isTrue();
            return assertThat(stock.deduct(order(102).by("buyer 5"))).isEqualTo(DEDUCTED);
        });

        assertLeftForGood(0);
    }

    @Test
    void aSavepointUndoesOnlyWhatCameAfterIt() {
        stock.create(item, 2, ONE_EACH);

        one.commit(() -> {
            stock.deduct(order(1));
            one.undoNested(() -> {
                stock.add(item, 5);
                return assertThat(sell(one, 2, 9)).isEqualTo(6);
            });
            return assertThat(sell(one, 3, 9)).isOne();
        });

        assertLeftForGood(0);
        assertThat(Stream.of(1, 2, 3).map(number -> other.stock.deduct(order(number))))
                .containsExactly(ALREADY_DEDUCTED, DeductResult.SOLD_OUT, ALREADY_DEDUCTED);
    }

    @Test
    void aRollbackThatSpringDoesNotSeeLeavesNothingSold() {
        stock.create(item, 2, ONE_EACH);
        checkout.reserve(cart(2), HOLD);

        one.commit(() -> one.jdbc.execute((Connection connection) -> {
            Savepoint savepoint = connection.setSavepoint();
            stock.deduct(order(1));
            checkout.confirm(id(2));
            connection.rollback(savepoint);
            return true;
        }));

        eventually(() -> assertLeft(1));
        assertThat(stock.deduct(order(1))).isEqualTo(DEDUCTED);
        assertThat(checkout.confirm(id(2)).status()).isEqualTo(OrderStatus.CONFIRMED);
        assertLeftForGood(0);
    }

    @Test
    void aCommitWhoseReplyIsLostHasSold() {
        try (Till till = new Till(mall.database.url(), redis, Mall.PATIENT, new Timers(Followers.FOLLOW))) {
            till.stock.create(item, 2, ONE_EACH);

            till.pool.loseNextCommitsReply();
            assertThatThrownBy(() -> till.stock.deduct(order(1))).isInstanceOf(OutcomeUnknownException.class);
            assertThatThrownBy(() -> till.commit(() -> {
                        till.stock.deduct(order(2));
                        till.pool.loseNextCommitsReply();
                        return true;
                    }))
                    .hasRootCauseMessage("The connection was reset");

            assertThat(Stream.of(3, 1, 2).map(number -> other.stock.deduct(order(number))))
                    .containsExactly(DeductResult.SOLD_OUT, ALREADY_DEDUCTED, ALREADY_DEDUCTED);
        }
    }

    @Test
    void anOpenTransactionKeepsItsUnitAndStopsNobodyElse() throws Exception {
        stock.create(item, 20, ONE_EACH);
        Till.Open<DeductResult> slow = one.begin(() -> stock.deduct(order(0)));

        assertThat(sell(other, 1, 30)).isEqualTo(19);
        holdsFor(
                Mirror.LIFE.plusMillis(500),
                () -> assertThat(other.stock.deduct(order(30))).isEqualTo(DeductResult.SOLD_OUT));

        slow.end(false);
        assertThat(sell(other, 30, 40)).isOne();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aRepeatWaitsForTheTransactionThatHasItsOrder(boolean commits) {
        stock.create(item, 1, ONE_EACH);
        Till.Open<DeductResult> first = one.begin(() -> stock.deduct(order(1)));
        Future<DeductResult> repeat = inThread(() -> other.commit(() -> other.stock.deduct(order(1))));
        mall.database.awaitWaiting(1);

        first.end(commits);

        assertThat(finish(repeat)).isEqualTo(commits ? ALREADY_DEDUCTED : DEDUCTED);
        eventually(() -> assertLeft(0));
    }

    @ParameterizedTest
    @CsvSource({"true, true", "true, false", "false, true", "false, false"})
    void anEndWaitsForAnOpenConfirmation(boolean released, boolean commits) {
        stock.create(item, 1, ONE_EACH);
        checkout.reserve(cart(1), HOLD);
        Till.Open<OrderState> sale = one.begin(() -> checkout.confirm(id(1)));
        if (!released) {
            mall.endHold(id(1));
        }
        Future<OrderState> end =
                inThread(() -> released ? other.checkout.release(id(1)) : other.checkout.status(id(1)));
        mall.database.awaitWaiting(1);
        assertThat(other.stock.deduct(order(2))).isEqualTo(DeductResult.SOLD_OUT);

        sale.end(commits);

        OrderStatus status = commits ? OrderStatus.CONFIRMED : released ? OrderStatus.RELEASED : OrderStatus.EXPIRED;
        assertThat(List.of(finish(end), checkout.confirm(id(1))))
                .extracting(OrderState::status)
                .containsOnly(status);
        assertLeftForGood(commits ? 0 : 1);
    }

    @Test
    void aReleaseStandsThoughItsCallersTransactionRollsBack() {
        stock.create(item, 1, ONE_EACH);
        checkout.reserve(cart(1), HOLD);
        try (Till till = new Till(mall.database.url(), redis, Mall.PATIENT, new Timers(Followers.FOLLOW))) {
            till.stock.remaining(item);
            AtomicReference<OrderState> released = new AtomicReference<>();
            till.pool.beforeEachStatement(() -> released.compareAndSet(
                    null, finish(inThread(() -> other.rollBack(() -> other.checkout.release(id(1)))))));

            OrderState late = till.commit(() -> till.checkout.confirm(id(1)));

            assertThat(List.of(released.get(), late))
                    .extracting(OrderState::status)
                    .containsOnly(OrderStatus.RELEASED);
        }
        assertLeftForGood(1);
    }

    @Test
    void aSavepointUndoesADeletionAndANewCreation() {
        stock.create(item, 2, ANY);

        one.commit(() -> {
            one.undoNested(() -> stock.delete(item) && stock.create(item, 9, ANY));
            return assertThat(sell(one, 0, 5)).isEqualTo(2);
        });

        assertLeftForGood(0);
    }

    @Test
    void aCallbackAfterARollbackHasATransactionOfItsOwn() {
        stock.create(item, 0, ANY);

        one.rollBack(() -> {
            TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                @Override
                public int getOrder() {
                    return 1;
                }

                @Override
                public void afterCompletion(int status) {
                    stock.add(item, 3);
                }
            });
            return stock.remaining(item);
        });

        assertLeftForGood(3);
    }

    @Test
    void winnersDoNotQueueOnOneRow() {
        stock.create(item, 1000, ONE_EACH);

        List<Till.Open<DeductResult>> open = IntStream.range(0, 12)
                .mapToObj(number -> {
                    Till till = number % 2 == 0 ? one : other;
                    return till.begin(() -> till.stock.deduct(order(number)));
                })
                .toList();

        open.forEach(sale -> sale.end(true));
        assertThat(open).extracting(Till.Open::result).containsOnly(DEDUCTED);
        assertLeftForGood(988);
    }

    @Test
    void cartsInOppositeOrderNeverDeadlockAndGatherTheLastUnits() {
        String second = item + " too";
        Stream.of(item, second).forEach(name -> stock.create(name, 16 * 4 * 3, ANY));

        inThreads(16, thread -> {
            Till till = thread % 2 == 0 ? one : other;
            for (int i = 0; i < 4; i++) {
                Cart cart = Cart.of(id(thread * 4 + i))
                        .add(i % 2 == 0 ? item : second, 3)
                        .add(i % 2 == 0 ? second : item, 3);
                till.checkout.reserve(cart, HOLD);
                assertThat(till.commit(() -> till.checkout.confirm(cart.orderId()))
                                .status())
                        .isEqualTo(OrderStatus.CONFIRMED);
            }
        });

        assertLeftForGood(0);
    }

    @Test
    void losersAndCartsThatAreNotSoldTakeNoConnection() {
        try (Till till = new Till(mall.database.url(), redis, Mall.PATIENT, new Timers(Followers.FOLLOW))) {
            stock.create(item, 2, ONE_EACH);
            stock.deduct(order(0));
            till.stock.remaining(item);
            int taken = till.pool.taken.get();

            assertThat(till.stock.deduct(order(1).by("buyer 0"))).isEqualTo(DeductResult.LIMIT_REACHED);
            assertThat(till.checkout.reserve(cart(2), HOLD).status()).isEqualTo(OrderStatus.RESERVED);
            assertThat(sell(till, 3, 200)).isZero();
            assertThat(List.of(
                            till.checkout.reserve(cart(3), HOLD),
                            till.checkout.status(id(2)),
                            till.checkout.release(id(2))))
                    .extracting(OrderState::status)
                    .containsExactly(OrderStatus.SOLD_OUT, OrderStatus.RESERVED, OrderStatus.RELEASED);

            assertThat(till.pool.taken).hasValue(taken);
        }
    }

    @Test
    void aFullPoolOfOpenTransactionsCanStillRebuild() {
        stock.create(item, 10, ONE_EACH);
        redis.call("FLUSHALL");
        CyclicBarrier allOpen = new CyclicBarrier(3);

        try (Till till = new Till(new Pool(mall.database.url(), 3, true), redis, Mall.PATIENT)) {
            inThreads(
                    3,
                    number -> till.commit(() -> {
                        assertThatNoException().isThrownBy(allOpen::await);
                        return assertThat(till.stock.deduct(order(number))).isEqualTo(DEDUCTED);
                    }));
        }
        assertLeft(7);
    }

    @Test
    void aReadOnlyTransactionSellsInOneOfItsOwn() {
        stock.create(item, 1, ANY);

        DeductResult result = one.with(template -> template.setReadOnly(true), status -> stock.deduct(order(1)));

        assertThat(result).isEqualTo(DEDUCTED);
        assertLeftForGood(0);
    }

    @Test
    void anAdjustmentDuringASaleTakesOnlyWhatIsLeft() {
        stock.create(item, 120, ONE_EACH);
        AtomicLong gone = new AtomicLong();

        inThreads(
                5,
                thread -> gone.addAndGet(
                        thread < 4
                                ? sell(thread % 2 == 0 ? one : other, thread * 40, thread * 40 + 40)
                                : 7
                                        * IntStream.range(0, 20)
                                                .filter(i -> other.admin.adjust(item, -7, "damaged " + i))
                                                .count()));

        assertThat(gone.get() + sell(one, 200, 210)).isEqualTo(120);
        assertLeftForGood(0);
    }

    @Test
    void aDeletionWaitsForOpenSalesAndANewItemKnowsNoOldOrder() {
        stock.create(item, 5, ONE_EACH);
        checkout.reserve(cart(2), HOLD);
        checkout.confirm(id(2));
        long rows = rowsOfLedger();
        String mirror = mirror();
        Till.Open<DeductResult> sale = one.begin(() -> stock.deduct(order(1)));
        Future<Boolean> deleted = inThread(() -> other.stock.delete(item));
        mall.database.awaitWaiting(1);
        sale.end(true);

        assertThat(finish(deleted)).isTrue();
        assertThatThrownBy(() -> stock.deduct(order(1))).isInstanceOf(UnknownItemException.class);
        assertThat(rowsOfLedger())
                .as("less its row, its guards, its total, its count of movements, a buyer and two entries")
                .isEqualTo(rows - 1 - Generation.GUARDS - 1 - 1 - 1 - 2);
        eventually(() -> assertThat(redis.keys("distlock:[ms]*"))
                .noneMatch(key -> key.startsWith(mirror) || key.endsWith(item)));
        assertThat(other.stock.create(item, 3, ONE_EACH)).isTrue();
        assertThatIllegalStateException().isThrownBy(() -> checkout.refund(id(2), "refund", item, 1));
        redis.call("FLUSHALL");
        assertThat(checkout.status(id(2)).status()).isEqualTo(OrderStatus.CONFIRMED);
        assertThat(checkout.reserve(cart(2), HOLD).status()).isEqualTo(OrderStatus.RESERVED);
        assertThat(checkout.confirm(id(2)).status()).isEqualTo(OrderStatus.CONFIRMED);
        assertThat(sell(one, 1, 9)).as("the cart has bought again").isEqualTo(2);
    }

    private long rowsOfLedger() {
        return Stream.of("item", "count", "entry", "movement")
                .mapToLong(table -> one.jdbc.queryForObject("select count(*) from distlock_stock_" + table, Long.class))
                .sum();
    }

    @Test
    void aRefundThatComesSeveralTimesAtOnceCountsOnceAndItsRowEndsWithItsCart() {
        stock.create(item, 3, ANY);
        checkout.reserve(Cart.of(id(1)).add(item, 3), HOLD);
        checkout.confirm(id(1));
        String kept = "select count(*) from distlock_stock_cart where items > 0";
        long before = one.jdbc.queryForObject(kept, Long.class);

        inThreads(
                6,
                thread -> insist(() -> (thread < 3 ? one : other).checkout.refund(id(1), "r" + thread % 3, item, 1)));
        assertLeftForGood(3);
        assertThat(one.jdbc.queryForObject(kept, Long.class)).isEqualTo(before + 3);
        stock.delete(item);
        assertThat(one.jdbc.queryForObject(kept, Long.class)).isEqualTo(before - 1);
    }

    @Test
    void onALazyConnectionALoserTakesNoneInsideItsTransaction() {
        stock.create(item, 1, ANY);
        LazyConnectionDataSourceProxy lazy = new LazyConnectionDataSourceProxy(one.pool);
        JdbcTransactionManager manager = new JdbcTransactionManager(lazy);
        try (App app = new App(
                redis, Mall.PATIENT, new Timers(Followers.FOLLOW), App.bean(JdbcTransactionManager.class, manager))) {
            TransactionTemplate transaction = new TransactionTemplate(manager);
            assertThat(transaction.<DeductResult>execute(status -> app.stock().deduct(order(0))))
                    .isEqualTo(DeductResult.DEDUCTED);
            int before = one.pool.taken.get();
            for (int i = 1; i <= 100; i++) {
                StockOrder order = order(i);
                assertThat(transaction.<DeductResult>execute(
                                status -> app.stock().deduct(order)))
                        .isEqualTo(DeductResult.SOLD_OUT);
            }
            assertThat(one.pool.taken.get() - before)
                    .as("those of the background")
                    .isLessThan(20);
        }
    }
}
