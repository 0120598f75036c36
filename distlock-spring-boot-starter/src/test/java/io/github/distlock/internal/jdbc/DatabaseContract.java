package io.github.distlock.internal.jdbc;

import static io.github.distlock.testing.Conditions.finish;
import static io.github.distlock.testing.Conditions.inThread;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.github.distlock.lock.StaleSnapshotException;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.springframework.transaction.TransactionDefinition;

/** Everything that a database must pass, through JDBC and through JPA. PostgreSQL and MariaDB run it all. */
abstract class DatabaseContract extends OnDatabase {
    @Nested
    class FencesOnJdbc extends FenceContract {
        FencesOnJdbc() {
            super(store, server, false);
        }

        @Test
        void aMethodThatIsCalledInsideAndOutsideTransactionsShowsItsBareWritesToASnapshot() {
            assumeTrue(database.url().contains(":mariadb:"), "PostgreSQL refuses the stale write itself");
            try (Branch both = branch()) {
                Supplier<Long> add = () -> both.teller.withNoTransaction("k", () -> both.ledger.add(1));
                both.inTransaction(status -> add.get());

                assertThatThrownBy(() -> both.inTransaction(status -> {
                            both.ledger.balance();
                            finish(inThread(add::get));
                            return add.get();
                        }))
                        .isInstanceOf(StaleSnapshotException.class);
            }
            assertThat(balance()).isEqualTo(2);
        }

        @Test
        void aRowThatASavepointHasUndoneIsRaisedAgain() {
            one.inTransaction(TransactionDefinition.ISOLATION_READ_COMMITTED, status -> {
                Object savepoint = status.createSavepoint();
                one.teller.fenced("k", () -> 0);
                status.rollbackToSavepoint(savepoint);
                return one.teller.fenced("k", () -> 0);
            });

            assertThat(number("count(*) from distlock_fence")).isOne();
        }
    }

    @Nested
    class HotKeysOnJdbc extends HotKeyContract {
        HotKeysOnJdbc() {
            super(store, server, false);
        }
    }

    @Nested
    class HotKeysOnJpa extends HotKeyContract {
        HotKeysOnJpa() {
            super(store, server, true);
        }
    }

    @Nested
    class FencesOnR2dbc extends R2dbcContract {
        FencesOnR2dbc() {
            super(store, server);
        }
    }

    @Nested
    class Frameworks extends FrameworkContract {
        Frameworks() {
            super(store, server);
        }
    }

    @Nested
    class Tenants extends TenantContract {
        Tenants() {
            super(store, server);
        }
    }

    @Nested
    class FencesOnJpa extends FenceContract {
        FencesOnJpa() {
            super(store, server, true);
        }

        @Test
        void aNewTransactionInsideTheCommitsFlushDoesNotWaitForTheRow() {
            AtomicBoolean audited = new AtomicBoolean();

            one.teller.fenced("k", () -> {
                one.entity().duringFlush = () -> one.inNewTransaction(() -> audited.getAndSet(true));
                return one.ledger.add(1);
            });

            assertThat(audited).isTrue();
        }

        @Test
        void withOpenInViewWhatTheBodyLoadsOutsideATransactionIsFreshToo() {
            Paused<Long> first = pausedHolder();
            Future<Long> second = inThread(() -> other.inRequest(() -> other.teller.withNoTransaction("k", () -> {
                Account account = other.entity();
                return other.inTransaction(status -> account.balance += 10);
            })));
            database.awaitWaiting(1);
            first.commit();

            assertThat(finish(second)).isEqualTo(11).isEqualTo(balance());
        }

        @Test
        void aTransactionAwareDataSourceDoesNotGetTheCallersWorkCommitted() {
            try (Branch aware = branch("bank.aware=true")) {
                aware.inTransaction(TransactionDefinition.ISOLATION_READ_COMMITTED, status -> {
                    aware.ledger.add(5);
                    status.flush();
                    aware.teller.fenced("k", () -> 0);
                    status.setRollbackOnly();
                    return 0;
                });
            }

            assertThat(balance()).isZero();
        }
    }

    @Nested
    class RecordsOnJdbc extends RecordContract {
        RecordsOnJdbc() {
            super(store, server, false);
        }

        @Test
        void aRollbackToASavepointFreesTheKey() {
            one.inTransaction(status -> {
                assertThatThrownBy(
                                () -> one.teller.payNested("p", 1, () -> throwAfterPaying(new IllegalStateException())))
                        .isInstanceOf(IllegalStateException.class);
                Object savepoint = status.createSavepoint();
                assertThat(pay(one)).isOne();
                status.rollbackToSavepoint(savepoint);
                return 0;
            });

            assertThat(call(() -> other.teller.pay("p", 1, () -> other.ledger.add(5))))
                    .isEqualTo(5);
        }
    }

    @Nested
    class DefaultRecordsOnJdbc extends DefaultRecordContract {
        DefaultRecordsOnJdbc() {
            super(store, server, false);
        }
    }

    @Nested
    class DefaultRecordsOnJpa extends DefaultRecordContract {
        DefaultRecordsOnJpa() {
            super(store, server, true);
        }
    }

    @Nested
    class RecordsOnJpa extends RecordContract {
        RecordsOnJpa() {
            super(store, server, true);
        }

        @Test
        void aRepeatSeesWhatTheFlushSetInTheResult() {
            Account first = one.teller.open("a", () -> {
                one.ledger.add(1);
                return one.entity();
            });
            forgetWhenIdle();

            assertThat(other.teller.open("a", Account::new).flushes).isOne().isEqualTo(first.flushes);
        }
    }
}
