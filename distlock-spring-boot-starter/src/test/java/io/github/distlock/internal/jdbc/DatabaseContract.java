package io.github.distlock.internal.jdbc;

import static io.github.distlock.testing.Conditions.finish;
import static io.github.distlock.testing.Conditions.inThread;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.distlock.testing.RedisProcess;
import io.github.distlock.testing.SqlServer;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.springframework.dao.DataAccessException;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.support.TransactionTemplate;

/** Everything that each database must pass, through JDBC and through JPA. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class DatabaseContract {
    private SqlServer server;
    private RedisProcess store;

    abstract SqlServer start();

    @BeforeAll
    void startServers() {
        server = start();
        store = new RedisProcess();
    }

    @AfterAll
    void stopServers() {
        if (server != null) {
            server.close();
            store.close();
        }
    }

    @Nested
    class Schemas extends TableContract {
        Schemas() {
            super(store, server);
        }
    }

    @Nested
    class FencesOnJdbc extends FenceContract {
        FencesOnJdbc() {
            super(store, server, false);
        }

        @Test
        void aNewTransactionDoesNotWaitForAnOuterOneThatHasFailedInsideASavepoint() {
            TransactionTemplate nested = one.transaction();
            nested.setPropagationBehavior(TransactionDefinition.PROPAGATION_NESTED);

            one.teller.fenced(
                    "k",
                    () -> nested.execute(status -> {
                        assertThatThrownBy(() -> new JdbcTemplate(one.pool).execute("select * from nowhere"))
                                .isInstanceOf(DataAccessException.class);
                        status.setRollbackOnly();
                        return one.inNewTransaction(() -> one.ledger.add(1));
                    }));

            assertThat(balance()).isOne();
        }

        @Test
        void aNewTransactionDoesNotWaitForAnOuterOneThatStreamsAResult() {
            JdbcTemplate streaming = new JdbcTemplate(one.pool);
            streaming.setFetchSize(database.url().startsWith("jdbc:mysql") ? Integer.MIN_VALUE : 1);

            one.teller.fenced(
                    "k",
                    () -> streaming.query(
                            "select 1 union all select 2",
                            (row, number) -> one.inNewTransaction(() -> one.ledger.add(1))));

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
