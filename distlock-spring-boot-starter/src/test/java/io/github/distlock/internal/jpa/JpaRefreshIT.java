package io.github.distlock.internal.jpa;

import static io.github.distlock.testing.Conditions.finish;
import static io.github.distlock.testing.Conditions.inThread;
import static io.github.distlock.testing.Conditions.inThreads;
import static java.time.Duration.ofMinutes;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.fail;

import io.github.distlock.internal.Types;
import io.github.distlock.lock.LockHandle;
import io.github.distlock.lock.LockOptions;
import io.github.distlock.lock.StaleSnapshotException;
import jakarta.persistence.FlushModeType;
import jakarta.persistence.LockModeType;
import jakarta.persistence.PersistenceException;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import javax.sql.DataSource;
import org.hibernate.Hibernate;
import org.hibernate.Session;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.dao.OptimisticLockingFailureException;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.transaction.UnexpectedRollbackException;

class JpaRefreshIT extends OnJpa {

    @ParameterizedTest
    @ValueSource(strings = {"found again", "passed in", "caller's transaction", "handle", "future"})
    void twoHundredRequestsThatReadFirstTakeTwoHundredUnits(String how) {
        start();
        Runnable request = () -> {
            Product early = product();
            switch (how) {
                case "passed in" -> locked.transact(early::take);
                case "future" ->
                    finish(locked.future(() -> completedFuture(transaction.execute(status -> early.take()))));
                case "handle" -> {
                    try (LockHandle lock =
                            app.locks().acquire(LockOptions.key("k").waitTime(ofMinutes(1)))) {
                        transaction.execute(status -> early.take());
                    }
                }
                default -> locked.transact(() -> product().take());
            }
        };
        inThreads(8, thread -> {
            for (int i = 0; i < 25; i++) {
                if (how.equals("caller's transaction")) {
                    transaction.executeWithoutResult(status -> request.run());
                } else {
                    inView(request);
                }
            }
        });
        assertThat(stored("stock from Product")).isZero();
    }

    @Test
    void loadedCollectionsAreFreshAndStayLoadedAndOthersStayLazy() {
        start();
        AtomicReference<Product> kept = new AtomicReference<>();
        inView(() -> {
            Product product = product();
            Product.Offer first = product.offers.get(0);
            elsewhere.batchUpdate(
                    "update Offer set price = 11, version = 1 where id = 1",
                    "delete from Offer where id = 2",
                    "insert into Offer (id, price, version, product_id) values (3, 30, 0, 1)",
                    "update Product_tags set tags = 'new'",
                    "update Product set aisle = 'b'");
            locked.transact(() -> first.price++);
            assertThat(product.offers).contains(first);
            kept.set(product);
        });
        assertThat(kept.get().offers).extracting(offer -> offer.price).containsExactlyInAnyOrder(12, 30);
        assertThat(kept.get().tags).containsExactly("new");
        assertThat(kept.get().shelf.aisle).isEqualTo("b");
        assertThat(Hibernate.isInitialized(kept.get().shelf.boxes)).isFalse();
        assertThat(stored("sum(price) from Offer")).isEqualTo(42);
        assertThat(stored("count(*) from Product_boxes")).isOne();
        assertThat(statistics.getEntityUpdateCount() + statistics.getCollectionUpdateCount())
                .isOne();
    }

    @Test
    void collectionsCanBeChangedUnderTheLock() {
        start();
        inView(() -> {
            Product product = product();
            Hibernate.initialize(product.offers);
            locked.transact(() -> {
                product.offers.remove(0);
                product.tags.add("more");
                product.shelf.boxes.clear();
            });
        });
        assertThat(stored("count(*) from Offer")).isOne();
        assertThat(stored("count(*) from Product_tags")).isEqualTo(2);
        assertThat(stored("count(*) from Product_boxes")).isZero();
    }

    @Test
    void aProxyStaysTheManagedObject() {
        start();
        inView(() -> {
            Product proxy = entities.find(Product.Offer.class, 1L).product;
            Hibernate.initialize(proxy);
            elsewhere.update("update Product set stock = 5");
            locked.transact(proxy::take);
            assertThat(product()).isSameAs(proxy).isSameAs(entities.find(Product.Offer.class, 1L).product);
            assertThat(entities.contains(proxy)).isTrue();
        });
        assertThat(stored("stock from Product")).isEqualTo(4);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = ';',
            value = {
                "field; stock from Product; 199",
                "embedded; count(*) from Product where aisle = 'z'; 1",
                "element; count(*) from Product_tags; 2",
                "replaced collection; count(*) from Product_tags; 0",
                "inside an element; size from Product_boxes; 9",
                "child; price from Offer where id = 1; 99",
                "queued child; count(*) from Offer; 3",
                "orphan; count(*) from Offer; 1",
                "inverse one-to-one; count(*) from Manual; 1"
            })
    void aChangeMadeBeforeTheLockIsKeptBesideARivalsChange(String change, String query, int expected) {
        start();
        inView(() -> {
            change(product(), change);
            elsewhere.update(
                    change.equals("field") ? "update Product set aisle = 'b'" : "update Product set stock = 5");
            locked.run(() -> {});
            locked.run(() -> {});
            transaction.executeWithoutResult(status -> {});
        });
        assertThat(stored(query)).isEqualTo(expected);
        assertThat(stored("count(*) from Product where stock = 5 or aisle = 'b'"))
                .isOne();
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = ';',
            value = {
                "field; update Product set stock = 199",
                "embedded; update Product set aisle = 'b'",
                "element; update Product_tags set tags = 'new'",
                "replaced collection; update Product_tags set tags = 'new'",
                "inside an element; update Product_boxes set size = 2",
                "child; update Offer set version = 1"
            })
    void aChangeThatConflictsWithARivalsIsRefusedEachTime(String change, String rivals) {
        start();
        inView(() -> {
            change(product(), change);
            elsewhere.update(rivals);

            for (int attempt = 0; attempt < 2; attempt++) {
                assertThatThrownBy(() -> locked.run(() -> fail("It ran")))
                        .isInstanceOf(StaleSnapshotException.class)
                        .hasMessageContainingAll("Locked.run", change.equals("child") ? "Offer" : "Product");
            }
        });
    }

    @Test
    void membersThatTheCallerAndARivalHaveAddedOrRemovedAreMerged() {
        start();
        transaction.executeWithoutResult(status -> {
            Product product = product();
            product.offers.removeIf(offer -> offer.id == 1);
            change(product, "queued child");

            entities.createNativeQuery("insert into Offer (id, price, version, product_id) values (5, 0, 0, 1)")
                    .setFlushMode(FlushModeType.COMMIT)
                    .executeUpdate();
            product.offers.add(entities.find(Product.Offer.class, 5L));
            elsewhere.batchUpdate(
                    "delete from Offer where id = 2",
                    "insert into Offer (id, price, version, product_id) values (4, 0, 0, 1)");

            locked.run(() ->
                    assertThat(product.offers).extracting(offer -> offer.id).containsExactlyInAnyOrder(3L, 4L, 5L));
        });

        assertThat(elsewhere.queryForList("select id from Offer", Long.class)).containsExactlyInAnyOrder(3L, 4L, 5L);
    }

    @Test
    void aTimeThatItsColumnHasRoundedIsNoConflict() {
        start();
        inView(() -> {
            Product product = product();
            transaction.executeWithoutResult(status -> product.seen = Instant.ofEpochSecond(1, 123_456_789));
            product.seen = Instant.ofEpochSecond(2);

            locked.transact(product::take);
        });

        assertThat(stored("stock from Product where extract(epoch from seen) = 2"))
                .isEqualTo(199);
    }

    @Test
    void aConflictLeavesTheCallersTransactionOnlyARollback() {
        start();

        assertThatThrownBy(() -> transaction.executeWithoutResult(status -> {
                    product().take();
                    elsewhere.update("update Product set stock = 5");
                    assertThatThrownBy(() -> locked.run(() -> {})).isInstanceOf(StaleSnapshotException.class);
                }))
                .isInstanceOf(UnexpectedRollbackException.class);

        assertThat(stored("stock from Product")).isEqualTo(5);
    }

    @Test
    void twoPurchasesTakeTwoUnitsThoughOneHasChangedTheProductFirst() {
        start();
        inView(() -> {
            Product product = product();
            product.shelf.aisle = "seen";
            finish(inThread(() -> transaction.execute(status -> product().take())));
            locked.transact(product::take);
        });

        assertThat(stored("stock from Product where aisle = 'seen'")).isEqualTo(198);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void whatTheCallerRefersToStaysTheEntitysOwn(boolean rival) {
        start();
        inView(() -> {
            Product product = product();
            Set<String> tags = product.tags;
            List<Product.Offer> unloaded = product.offers;
            Product.Shelf shelf = product.shelf;
            Product.Box box = shelf.boxes.get(0);
            if (rival) {
                elsewhere.batchUpdate(
                        "insert into Product_tags (Product_id, tags) values (1, 'rival')",
                        "insert into Product_boxes (Product_id, size) values (1, 100)",
                        "update Product set aisle = 'b'");
            }

            locked.transact(() -> {
                assertThat(tags).hasSize(rival ? 2 : 1);
                tags.add("mine");
                unloaded.remove(0);
                shelf.aisle += "!";
                box.size++;
            });
        });

        assertThat(stored("count(*) from Product_tags")).isEqualTo(rival ? 3 : 2);
        assertThat(stored("count(*) from Offer")).isOne();
        assertThat(stored("sum(size) from Product_boxes")).isEqualTo(rival ? 102 : 2);
        assertThat(elsewhere.queryForObject("select aisle from Product", String.class))
                .isEqualTo(rival ? "b!" : "a!");
    }

    @Test
    void aCallerMayLockEachElementOfACollectionThatItGoesThrough() {
        start();

        inView(() -> product().offers.forEach(offer -> locked.transact(() -> offer.price++)));

        assertThat(stored("sum(price) from Offer")).isEqualTo(32);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void changingAnEntityWhoseRowIsGoneThrows(boolean merges) {
        start();
        inView(() -> {
            Product gone = product();
            elsewhere.batchUpdate(
                    "delete from Offer",
                    "delete from Product_tags",
                    "delete from Product_boxes",
                    "delete from Product");

            assertThatThrownBy(() -> locked.transact(() -> {
                        gone.take();
                        if (merges) {
                            entities.merge(gone);
                        }
                    }))
                    .isInstanceOf(OptimisticLockingFailureException.class);
        });

        assertThat(stored("count(*) from Product")).isZero();
    }

    @ParameterizedTest
    @ValueSource(strings = {"own transaction", "later transaction", "not fenced"})
    void entitiesAreFreshWhereReadsOutsideATransactionGoToAReplica(String how) {
        start(Splitting.class);
        elsewhere.batchUpdate("create schema replica", "create table replica.Product as select * from Product");
        Splitting.splits = true;
        try {
            inView(() -> {
                Product product = product();
                elsewhere.update("update public.Product set stock = 5");
                if (how.equals("own transaction")) {
                    locked.transact(product::take);
                } else {
                    app.locks().run(LockOptions.key("k").fenced(how.equals("later transaction")), lock -> {
                        assertThat(product.stock).isEqualTo(5);
                        transaction.execute(status -> product.take());
                    });
                }
            });
        } finally {
            Splitting.splits = false;
        }

        assertThat(stored("stock from Product")).isEqualTo(4);
    }

    @Test
    void aChangedEntityLeavesTheOthersFresh() {
        start();
        inView(() -> {
            Product product = product();
            change(product, "child");
            elsewhere.update("update Product set stock = 5");
            locked.transact(product::take);
        });
        assertThat(stored("stock from Product")).isEqualTo(4);
        assertThat(stored("price from Offer where id = 1")).isEqualTo(99);
    }

    @Test
    void pendingInsertsAndDeletesAreNeverTouched() {
        start();
        transaction.executeWithoutResult(status -> {
            Product fresh = new Product();
            fresh.id = 2;
            entities.persist(fresh);
            entities.remove(entities.find(Product.Offer.class, 1L));
            locked.run(fresh::take);
            assertThat(statistics.getEntityInsertCount()).isZero();
        });
        assertThat(stored("stock from Product where id = 2")).isEqualTo(-1);
        assertThat(stored("count(*) from Offer")).isOne();
    }

    @Test
    void anEntityThatWasDeletedIsNotFoundAndTheTransactionCommits() {
        start();
        transaction.executeWithoutResult(status -> {
            Product.Offer gone = product().offers.get(0);
            elsewhere.update("delete from Offer where id = ?", gone.id);
            locked.run(() -> {
                assertThat(entities.find(Product.Offer.class, gone.id)).isNull();
                product().take();
            });
        });
        assertThat(stored("stock from Product")).isEqualTo(199);
    }

    @Test
    void anEntityKeepsItsLockModeAndStaysReadOnly() {
        start();
        transaction.executeWithoutResult(status -> {
            Product.Offer offer = entities.find(Product.Offer.class, 1L, LockModeType.PESSIMISTIC_WRITE);
            Product product = product();
            entities.unwrap(Session.class).setReadOnly(product, true);
            elsewhere.update("update Product set stock = 5");
            locked.run(() -> assertThat(product.take()).isEqualTo(4));
            assertThat(entities.getLockMode(offer)).isEqualTo(LockModeType.PESSIMISTIC_WRITE);
        });
        assertThat(stored("stock from Product")).isEqualTo(5);
    }

    @Test
    void eachEntityCostsOneQueryAndReentryNone() {
        start();
        transaction.executeWithoutResult(status -> {
            entities.find(Product.Offer.class, 1L);
            entities.find(Product.Offer.class, 2L);
            statistics.clear();
            locked.run(() -> locked.run(() -> {}));
            locked.run(() -> {});
            assertThat(statistics.getPrepareStatementCount()).isEqualTo(2);
        });
    }

    @Test
    void aLockTakenDuringAFlushReadsNothingAgain(CapturedOutput log) {
        start();
        elsewhere.batchUpdate(
                "insert into Product (id, stock, aisle) values (2, 1, 'a')",
                "insert into Product_tags (Product_id, tags) values (2, 'other')");
        transaction.executeWithoutResult(status -> {
            entities.find(Product.class, 2L);
            product().take();
            product().beforeUpdate = () -> locked.run(() -> {});
        });
        assertThat(stored("count(*) from Product_tags")).isEqualTo(2);
        assertThat(stored("sum(stock) from Product")).isEqualTo(200);
        assertThat(log.getAll()).containsOnlyOnce("Locked.run got its lock inside an entity's callback");
    }

    @Test
    void aRefreshThatFailsRunsNothingAndReleases() {
        start();
        inView(() -> {
            product();
            elsewhere.execute("alter table Product drop column stock");
            assertThatThrownBy(() -> locked.run(() -> elsewhere.update("delete from Offer")))
                    .isInstanceOf(PersistenceException.class);
        });
        assertThat(stored("count(*) from Offer")).isEqualTo(2);
        assertThat(redis.keys("lock:*")).isEmpty();
    }

    @Test
    void theSettingTurnsItOff() {
        start("distlock.jpa.refresh=false");
        inView(() -> {
            Product product = product();
            elsewhere.update("update Product set stock = 5");
            locked.run(() -> assertThat(product.stock).isEqualTo(200));
        });
    }

    /** As an address that splits reads from writes. */
    static class Splitting implements BeanPostProcessor {
        static volatile boolean splits;

        @Override
        public Object postProcessAfterInitialization(Object bean, String name) {
            return !(bean instanceof DataSource source)
                    ? bean
                    : new DelegatingDataSource(source) {
                        @Override
                        public Connection getConnection() throws SQLException {
                            Connection real = super.getConnection();
                            return Types.intercept(Connection.class, real, call -> {
                                if (splits
                                        && call.getMethod().getName().equals("prepareStatement")
                                        && real.getAutoCommit()) {
                                    call.getArguments()[0] = call.getArguments()[0]
                                            .toString()
                                            .replace("from Product ", "from replica.Product ");
                                }
                                return call.proceed();
                            });
                        }
                    };
        }
    }

    private static void change(Product product, String change) {
        switch (change) {
            case "field" -> product.take();
            case "embedded" -> product.shelf.aisle = "z";
            case "element" -> product.tags.add("more");
            case "replaced collection" -> product.tags = new HashSet<>();
            case "inside an element" -> product.shelf.boxes.get(0).size = 9;
            case "child" ->
                product.offers.stream().filter(offer -> offer.id == 1).forEach(offer -> offer.price = 99);
            case "orphan" -> product.offers.remove(0);
            case "queued child" -> {
                Product.Offer offer = new Product.Offer();
                offer.id = 3;
                offer.product = product;
                product.offers.add(offer);
            }
            default -> {
                product.manual = new Product.Manual();
                product.manual.id = 1;
                product.manual.product = product;
            }
        }
    }
}
