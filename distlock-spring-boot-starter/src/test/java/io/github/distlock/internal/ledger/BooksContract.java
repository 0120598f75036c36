package io.github.distlock.internal.ledger;

import static io.github.distlock.testing.Conditions.finish;
import static io.github.distlock.testing.Conditions.inThread;
import static io.github.distlock.testing.Conditions.inThreads;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import io.github.distlock.stock.DeductResult;
import io.github.distlock.stock.OrderStatus;
import io.github.distlock.stock.StockAdmin;
import io.github.distlock.stock.StockMovement;
import io.github.distlock.stock.StockMovement.Kind;
import io.github.distlock.stock.StockOrder;
import io.github.distlock.stock.StockSnapshot;
import io.github.distlock.stock.UnknownItemException;
import io.github.distlock.testing.App;
import io.github.distlock.testing.Timers;
import java.sql.Connection;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.function.ToIntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.datasource.IsolationLevelDataSourceAdapter;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.TransactionDefinition;

/** What finance and operations can read. */
abstract class BooksContract extends InMall {
    private final StockAdmin admin = one.admin;

    BooksContract(Mall mall) {
        super(mall);
    }

    @Test
    void theSnapshotAndTheMovementsTellWhereEachUnitWent() {
        Instant start = Instant.now().minusMillis(1);
        stock.create(item, 10, ANY.limitPerBuyer(5));
        sell(one, 1, 3);
        stock.refund(order(1));
        stock.refund(order(99));
        stock.add(item, 500);
        admin.adjust(item, -490, "stock-take");
        checkout.reserve(cart(3).add(item, 2), HOLD);
        checkout.confirm(id(3));
        checkout.refund(id(3), "refund", item, 1);
        checkout.reserve(cart(4).add(item, 3), HOLD);
        checkout.reserve(cart(5), HOLD);
        checkout.release(id(5));
        one.rollBack(() -> stock.deduct(order(6)));

        assertThat(other.admin.snapshot(item)).isEqualTo(new StockSnapshot(20, 13, 4, 3));
        List<StockMovement> all = other.admin.movements(item, null, 1000);
        assertThat(all)
                .extracting(StockMovement::kind, StockMovement::units, StockMovement::orderId, StockMovement::buyer)
                .containsExactlyInAnyOrder(
                        tuple(Kind.OPENING, 10L, null, null),
                        tuple(Kind.SALE, -1L, id(1), "buyer 1"),
                        tuple(Kind.SALE, -1L, id(2), "buyer 2"),
                        tuple(Kind.REFUND, 1L, id(1), "buyer 1"),
                        tuple(Kind.ADDITION, 500L, null, null),
                        tuple(Kind.ADJUSTMENT, -490L, "stock-take", null),
                        tuple(Kind.SALE, -3L, id(3), "buyer 3"),
                        tuple(Kind.REFUND, 1L, id(3), "buyer 3"));
        assertThat(all.get(0).kind()).isEqualTo(Kind.OPENING);
        assertThat(all)
                .map(StockMovement::at)
                .isSorted()
                .allSatisfy(at -> assertThat(at).isBetween(start, Instant.now().plusMillis(1)));
        assertThat(readAll(admin, 3)).isEqualTo(all);

        redis.call("FLUSHALL");
        assertThat(admin.snapshot(item)).as("the held cart is gone").isEqualTo(new StockSnapshot(20, 17, 0, 3));
        assertThat(readAll(admin, 1)).isEqualTo(all);
    }

    @Test
    void aSaleThatCommitsLateComesAfterThoseThatWereRead() {
        stock.create(item, 100, ANY);
        Till.Open<DeductResult> slow = one.begin(() -> stock.deduct(order(0)));
        sell(other, 1, 4);
        List<StockMovement> first = other.admin.movements(item, null, 10);
        assertThat(other.admin.snapshot(item)).isEqualTo(new StockSnapshot(100, 96, 0, 3));

        slow.end(true);

        assertThat(first).hasSize(4);
        assertThat(other.admin.movements(item, first.get(3).id(), 10))
                .map(StockMovement::orderId)
                .containsExactly(id(0));
    }

    @Test
    void readersWhoFollowASaleGetTheSameMovementsEachOnce() {
        stock.create(item, 120, ANY);
        CountDownLatch selling = new CountDownLatch(4);
        List<List<StockMovement>> read = List.of(new ArrayList<>(), new ArrayList<>());

        inThreads(6, thread -> {
            Till till = thread % 2 == 0 ? one : other;
            if (thread >= 2) {
                try {
                    IntStream.range(thread * 100, thread * 100 + 40).forEach(number -> {
                        if (till.stock.deduct(order(number)).isSuccess() && number % 10 == 0) {
                            till.stock.refund(order(number));
                        }
                    });
                } finally {
                    selling.countDown();
                }
            }
            for (boolean over = thread >= 2; !over; ) {
                boolean sold = selling.getCount() == 0;
                over = !readOn(till.admin, read.get(thread), 7) && sold;
            }
        });

        StockSnapshot books = admin.snapshot(item);
        assertThat(read).containsOnly(readAll(admin, 1000));
        assertThat(read.get(0))
                .map(movement -> movement.kind() + movement.orderId())
                .doesNotHaveDuplicates();
        assertThat(sum(read.get(0))).isEqualTo(books.total() - books.sold()).isEqualTo(books.available());
    }

    @Test
    void aPageAndASnapshotCostTheSameHoweverManyOrdersThereAre() {
        admin.restore(
                item,
                3000,
                ONE_EACH,
                IntStream.range(0, 2500).mapToObj(this::order).toList());
        stock.create(id(0), 10, ANY);
        try (Till till = new Till(mall.database.url(), redis, Mall.PATIENT, new Timers(Followers.FOLLOW))) {
            ToIntFunction<Runnable> statements = call -> {
                int before = till.pool.statements.get();
                call.run();
                return till.pool.statements.get() - before;
            };
            till.admin.snapshot(item);

            assertThat(statements.applyAsInt(() -> till.admin.snapshot(item)))
                    .isEqualTo(statements.applyAsInt(() -> till.admin.snapshot(id(0))));
            till.admin.movements(item, null, 10);
            assertThat(one.jdbc.queryForObject(
                            "select count(*) from distlock_stock_movement where id like ?",
                            Integer.class,
                            redis.call("HGET", "distlock:stock:item:" + item, "mirror") + "%"))
                    .as("the entries that one page has gone through")
                    .isEqualTo(1000);
        }
        List<StockMovement> all = readAll(admin, 700);
        assertThat(all).hasSize(2501);
        assertThat(sum(all)).isEqualTo(500);
        assertThat(admin.snapshot(item)).isEqualTo(new StockSnapshot(3000, 500, 0, 2500));
    }

    @Test
    void anAdoptedItemsBooksAddUp() {
        try (App old = new App(redis, Mall.PATIENT)) {
            old.get(StockAdmin.class)
                    .restore(
                            item,
                            300,
                            ONE_EACH,
                            IntStream.range(0, 200).mapToObj(this::order).toList());
            old.stock().add(item, 5);
            old.get(StockAdmin.class).adjust(item, -2, "broken");
            old.checkout().reserve(cart(200), HOLD);
        }
        redis.keys("distlock:stock:*:" + id(7)).forEach(key -> redis.call("DEL", key));

        assertThat(admin.snapshot(item)).isEqualTo(new StockSnapshot(303, 102, 1, 200));
        assertThat(sum(readAll(admin, 50))).isEqualTo(103);
        assertThat(checkout.extend(id(200), HOLD).status()).isEqualTo(OrderStatus.RESERVED);
    }

    @Test
    void itemsComeInTheOrderOfTheirNamesAndFromOneNamespace() {
        List<String> names = List.of("%", "B", "a", "a ", "a'; --", "ab", "z".repeat(1024), "é", "库", "😀");
        try (Till till = new Till(mall.database.url(), redis, Mall.PATIENT, "distlock.namespace=" + item)) {
            assertThat(till.admin.items(null, 1)).isEmpty();
            stock.create(item, 1, ANY);
            IntStream.of(7, 2, 9, 0, 4, 1, 8, 3, 6, 5).forEach(i -> till.stock.create(names.get(i), 1, ANY));

            assertThat(till.admin.items(null, 1000)).isEqualTo(names).isEqualTo(till.admin.items("", 10));
            IntStream.range(0, 10)
                    .forEach(i -> assertThat(till.admin.items(names.get(i), 2))
                            .isEqualTo(names.subList(i + 1, Math.min(i + 3, 10))));
            till.stock.delete("a");
            assertThat(till.admin.items("B", 1)).containsExactly("a ");
        }
    }

    @Test
    void aTransactionSeesItsOwnItemAndSalesButMovementsAreCommittedOnes() {
        one.commit(() -> {
            stock.create(item, 5, ANY);
            stock.deduct(order(1));
            assertThat(admin.items(item.substring(0, 30), 1)).containsExactly(item);
            assertThat(admin.snapshot(item)).isEqualTo(new StockSnapshot(5, 4, 0, 1));
            assertThat(admin.movements(item, null, 9)).isEmpty();
            return true;
        });
        one.rollBack(() -> {
            stock.add(item, 2);
            assertThat(admin.snapshot(item)).isEqualTo(new StockSnapshot(7, 6, 0, 1));
            assertThat(admin.movements(item, null, 9)).hasSize(2);
            return true;
        });
        assertThat(admin.snapshot(item)).isEqualTo(new StockSnapshot(5, 4, 0, 1));
    }

    @Test
    void aTransactionThatHasOnlyReadSeesTheBooksAsTheyAreNow() {
        stock.create(item, 5, ANY);

        StockSnapshot books = one.with(
                template -> template.setIsolationLevel(TransactionDefinition.ISOLATION_REPEATABLE_READ), status -> {
                    one.jdbc.queryForList("select id from orders");
                    finish(inThread(() -> sell(other, 0, 2)));
                    return admin.snapshot(item);
                });

        assertThat(books).isEqualTo(new StockSnapshot(5, 3, 0, 2));
    }

    @Test
    void aTransactionsOwnSaleCountsBesideThoseThatAreNewerThanItsSnapshot() {
        stock.create(item, 500, ANY);
        int level = mall.database.isMySql()
                ? TransactionDefinition.ISOLATION_REPEATABLE_READ
                : TransactionDefinition.ISOLATION_DEFAULT;

        StockSnapshot books = one.with(template -> template.setIsolationLevel(level), status -> {
            one.jdbc.queryForList("select id from orders");
            stock.deduct(order(9));
            finish(inThread(() -> sell(other, 0, 2)));
            return admin.snapshot(item);
        });

        assertThat(books).isEqualTo(new StockSnapshot(500, 497, 0, 3));
    }

    @Test
    void oneTransactionExportsAndDeletesSeveralItems() {
        List<String> names = IntStream.range(0, 8).mapToObj(this::id).toList();
        names.forEach(name -> admin.restore(name, 1, ANY, List.of(StockOrder.of(name, "o", 1))));

        one.with(
                template -> template.setIsolationLevel(
                        mall.database.isMySql()
                                ? TransactionDefinition.ISOLATION_REPEATABLE_READ
                                : TransactionDefinition.ISOLATION_DEFAULT),
                status -> {
                    for (String name : names) {
                        assertThat(admin.movements(name, null, 9)).hasSize(2);
                        assertThat(stock.delete(name)).isTrue();
                    }
                    return true;
                });
    }

    @Test
    void theMovementsGoWithADeletionOnlyIfThatCommits() {
        stock.create(item, 1, ANY);
        List<StockMovement> all = admin.movements(item, null, 9);

        one.rollBack(() -> stock.delete(item));
        one.commit(() -> one.undoNested(() -> stock.delete(item)));
        assertThat(admin.movements(item, null, 9)).isEqualTo(all).isNotEmpty();

        one.commit(() -> stock.delete(item) && stock.create(item, 2, ANY));
        assertThat(one.jdbc.queryForList(
                        "select id from distlock_stock_movement where id = ?",
                        all.get(0).id()))
                .isEmpty();
    }

    @Test
    void aReaderNeverNumbersAnOpenSaleWhateverItsPoolsIsolation() {
        stock.create(item, 500, ANY);
        for (int level : List.of(
                Connection.TRANSACTION_READ_UNCOMMITTED,
                Connection.TRANSACTION_REPEATABLE_READ,
                Connection.TRANSACTION_SERIALIZABLE)) {
            IsolationLevelDataSourceAdapter source = new IsolationLevelDataSourceAdapter();
            source.setTargetDataSource(mall.database.jdbc().getDataSource());
            source.setIsolationLevel(level);
            try (App reader = new App(
                    redis, Mall.PATIENT, App.bean(JdbcTransactionManager.class, new JdbcTransactionManager(source)))) {
                Till.Open<DeductResult> open = one.begin(() -> stock.deduct(order(0)));
                sell(other, level, level + 1);

                List<StockMovement> read = readAll(reader.get(StockAdmin.class), 9);
                long sold = reader.get(StockAdmin.class).snapshot(item).sold();
                open.end(false);

                assertThat(read)
                        .isEqualTo(readAll(admin, 9))
                        .hasSize(1 + (int) sold)
                        .map(StockMovement::orderId)
                        .contains(id(level))
                        .doesNotContain(id(0));
            }
        }
    }

    @Test
    void aDeletionThatRacesAReaderLeavesNoRowAndNoPartOfAPage() {
        for (int round = 0; round < 15; round++) {
            admin.restore(
                    item, 50, ANY, IntStream.range(0, 20).mapToObj(this::order).toList());
            Object generation = redis.call("HGET", "distlock:stock:item:" + item, "mirror");
            inThreads(2, thread -> {
                try {
                    if (thread == 0) {
                        assertThat(other.admin.movements(item, null, 99)).hasSize(21);
                    } else {
                        stock.delete(item);
                    }
                } catch (UnknownItemException deletedFirst) {
                    assertThat(thread).isZero();
                }
            });
            assertThat(one.jdbc.queryForList(
                            "select id from distlock_stock_movement where id like ?", generation + "%"))
                    .isEmpty();
        }
    }

    @Test
    void badInputIsRefused() {
        stock.create(item, 5, ANY);
        stock.create(id(0), 5, ANY);
        String own = admin.movements(item, null, 1).get(0).id();
        String foreign = admin.movements(id(0), null, 1).get(0).id();

        for (String after : List.of(
                "", "1", foreign, own + "0", own.replaceAll(".$", "0"), own.replaceAll(".$", "2"), "' or 1=1")) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> admin.movements(item, after, 1))
                    .withMessageContaining("not the id of a movement");
        }
        for (int limit : List.of(0, -1, 1001)) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> admin.movements(item, null, limit))
                    .withMessageContaining("from 1 to 1000");
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> admin.items(null, limit))
                    .withMessageContaining("from 1 to 1000");
        }
        assertThatIllegalArgumentException().isThrownBy(() -> admin.items("z".repeat(1025), 1));
        assertThat(admin.movements(item, own, 1)).isEmpty();

        other.stock.delete(item);
        assertThat(one.jdbc.queryForList("select id from distlock_stock_movement where id = ?", own))
                .isEmpty();
        assertThatThrownBy(() -> admin.snapshot(item)).isInstanceOf(UnknownItemException.class);
        assertThatThrownBy(() -> admin.movements(item, own, 1)).isInstanceOf(UnknownItemException.class);
        other.stock.create(item, 5, ANY);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> admin.movements(item, own, 1))
                .withMessageContaining("created again");
    }

    private List<StockMovement> readAll(StockAdmin reader, int limit) {
        List<StockMovement> all = new ArrayList<>();
        for (boolean more = true; more; ) {
            more = readOn(reader, all, limit);
        }
        return all;
    }

    /** Whether the page was full. */
    private boolean readOn(StockAdmin reader, List<StockMovement> read, int limit) {
        List<StockMovement> page = reader.movements(
                item, read.isEmpty() ? null : read.get(read.size() - 1).id(), limit);
        read.addAll(page);
        return page.size() == limit;
    }

    private static long sum(List<StockMovement> movements) {
        return movements.stream().mapToLong(StockMovement::units).sum();
    }
}
