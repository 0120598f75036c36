package io.github.distlock.internal.ledger;

import static io.github.distlock.stock.DeductResult.ALREADY_DEDUCTED;
import static io.github.distlock.stock.DeductResult.DEDUCTED;
import static io.github.distlock.testing.Conditions.eventually;
import static io.github.distlock.testing.Conditions.finish;
import static io.github.distlock.testing.Conditions.inThread;
import static io.github.distlock.testing.Conditions.inThreads;
import static io.github.distlock.testing.Conditions.insist;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNoException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.github.distlock.StoreUnavailableException;
import io.github.distlock.stock.Cart;
import io.github.distlock.stock.OrderStatus;
import io.github.distlock.stock.StockOrder;
import io.github.distlock.testing.Pool;
import io.github.distlock.testing.RedisProcess;
import io.github.distlock.testing.Relay;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.dao.ConcurrencyFailureException;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.TransactionStatus;

/** Two instances sell 1,000 units with a limit of 1. Each sale has an order row in its transaction. */
abstract class SaleContract extends InMall {
    private static final int UNITS = 1000;

    SaleContract(Mall mall) {
        super(mall);
    }

    @ParameterizedTest
    @CsvSource({
        "orders, snapshot, false",
        "carts, snapshot, true",
        "orders, nothing, true",
        "orders, flush, true",
        "carts, eviction, true"
    })
    void sellsEachUnitOnce(String way, String fault, boolean rollsBack) {
        stock.create(item, UNITS, ONE_EACH);
        AtomicInteger sold = new AtomicInteger();

        sellOut(UNITS, TransactionDefinition.ISOLATION_DEFAULT, way.equals("carts"), rollsBack, () -> {
            int sale = sold.incrementAndGet();
            if (sale % 300 == 50 && fault.equals("snapshot")) {
                eventually(() -> redis.call("SAVE"));
            } else if (sale % 300 == 250) {
                suffer(fault);
            }
        });
    }

    @ParameterizedTest
    @ValueSource(ints = {TransactionDefinition.ISOLATION_REPEATABLE_READ, TransactionDefinition.ISOLATION_SERIALIZABLE})
    void sellsEachUnitOnceUnderStricterIsolation(int isolation) {
        stock.create(item, 100, ONE_EACH);

        sellOut(100, isolation, isolation == TransactionDefinition.ISOLATION_SERIALIZABLE, true, () -> {});
    }

    @Test
    void serializableSalesOfDifferentBuyersDoNotConflict() {
        stock.create(item, 100, ONE_EACH);
        CyclicBarrier allOpen = new CyclicBarrier(6);

        inThreads(
                6,
                number -> one.with(
                        template -> template.setIsolationLevel(TransactionDefinition.ISOLATION_SERIALIZABLE),
                        status -> {
                            assertThat(stock.deduct(order(number))).isEqualTo(DEDUCTED);
                            assertThatNoException().isThrownBy(allOpen::await);
                            return true;
                        }));

        assertLeftForGood(94);
    }

    @Test
    void aRepeatUnderAnOldSnapshotIsNeverToldSoldOut() {
        stock.create(item, 1, ONE_EACH);

        Throwable failure = catchThrowable(() -> one.with(
                template -> template.setIsolationLevel(TransactionDefinition.ISOLATION_REPEATABLE_READ), status -> {
                    one.jdbc.queryForObject("select count(*) from orders", Long.class);
                    finish(inThread(
                            () -> other.stock.deduct(order(1)) == DEDUCTED && other.stock.create(item, 1, ANY)));
                    return assertThat(stock.deduct(order(1))).isEqualTo(ALREADY_DEDUCTED);
                }));

        assertThat(failure).matches(thrown -> thrown == null || thrown instanceof ConcurrencyFailureException);
    }

    @Test
    void aPromotedReplicaThatHasMissedTheSalesSellsNoneAgain() {
        try (RedisProcess master = new RedisProcess();
                Relay link = new Relay(master.port());
                RedisProcess replica = master.addReplica(link.port());
                Relay address = new Relay(master.port());
                Till till = new Till(mall.database.url(), address, Mall.PATIENT)) {
            till.stock.create(item, 10, ONE_EACH);
            assertThat(sell(till, 0, 1)).isOne();
            master.awaitReplicas(1);
            link.close();
            assertThat(sell(till, 1, 10)).isEqualTo(9);

            master.kill();
            replica.call("REPLICAOF", "NO", "ONE");
            address.turnTo(replica);

            assertThat(sell(till, 10, 30)).isZero();
            assertThat(till.stock.deduct(order(9))).isEqualTo(ALREADY_DEDUCTED);
        }
    }

    @Test
    void aDatabaseThatIsDownRefusesSalesAndLosesNothing() {
        try (Relay wire = new Relay(mall.database.port());
                Till till = new Till(
                        new Pool(mall.database.urlAt(wire.port()), 2, true).givingUpAfter(Duration.ofMillis(500)),
                        redis,
                        Mall.PATIENT)) {
            stock.create(item, 3, ONE_EACH);
            insist(() -> till.stock.deduct(order(0)));
            wire.loseRequests(any -> true);

            for (int buyer = 1; buyer < 3; buyer++) {
                StockOrder order = order(buyer);
                assertThatThrownBy(() -> till.stock.deduct(order))
                        .isInstanceOf(StoreUnavailableException.class)
                        .hasMessageContaining("database");
            }

            wire.heal();
            eventually(() -> assertLeft(2));
            assertThat(insist(() -> till.stock.deduct(order(1)))).isEqualTo(DEDUCTED);
            assertLeftForGood(1);
        }
    }

    private void suffer(String fault) {
        switch (fault) {
            case "snapshot" -> redis.crashToSnapshot();
            case "flush" -> redis.call("FLUSHALL");
            case "eviction" -> {
                redis.call("CONFIG", "SET", "maxmemory-policy", "volatile-lru");
                redis.call("CONFIG", "SET", "maxmemory", 1);
                redis.call("CONFIG", "SET", "maxmemory", 0);
                redis.call("CONFIG", "SET", "maxmemory-policy", "noeviction");
            }
            default -> {}
        }
    }

    /** Each buyer comes twice, and buyers keep coming until the table is full. */
    private void sellOut(int units, int isolation, boolean carts, boolean rollsBack, Runnable afterSale) {
        AtomicInteger next = new AtomicInteger();
        inThreads(8, thread -> {
            Till till = thread % 2 == 0 ? one : other;
            for (int number = next.getAndIncrement();
                    number < 2 * units + 50 || orders("*") < units;
                    number = next.getAndIncrement()) {
                int attempt = number;
                assertThat(attempt).as("the sale ends").isLessThan(500 * units);
                Cart cart = cart(attempt).by("buyer " + attempt / 2);
                try {
                    // A snapshot can bring a hold back whose release it lacks.
                    if ((!carts
                                    || till.checkout
                                                    .reserve(cart, Duration.ofSeconds(3))
                                                    .status()
                                            == OrderStatus.RESERVED)
                            && till.with(
                                    template -> template.setIsolationLevel(isolation),
                                    status -> buy(till, cart, carts, rollsBack && attempt % 10 == 0, status))) {
                        afterSale.run();
                    }
                } catch (ConcurrencyFailureException | StoreUnavailableException retried) {
                    // The next buyer comes.
                }
                if (carts) {
                    till.checkout.release(cart.orderId());
                }
            }
        });

        assertThat(sell(one, -50, 0)).isZero();
        assertThat(List.of(orders("*"), orders("distinct buyer"))).containsOnly((long) units);
    }

    private boolean buy(Till till, Cart cart, boolean asCart, boolean rollsBack, TransactionStatus status) {
        boolean sold = asCart
                ? till.checkout.confirm(cart.orderId()).status() == OrderStatus.CONFIRMED
                : till.stock
                        .deduct(StockOrder.of(item, cart.orderId(), 1).by(cart.buyer()))
                        .isSuccess();
        if (sold) {
            till.jdbc.update("insert into orders values (?, ?, ?)", item, cart.orderId(), cart.buyer());
        }
        if (rollsBack) {
            status.setRollbackOnly();
        }
        return sold && !rollsBack;
    }

    private long orders(String what) {
        return one.jdbc.queryForObject("select count(" + what + ") from orders where item = ?", Long.class, item);
    }
}
