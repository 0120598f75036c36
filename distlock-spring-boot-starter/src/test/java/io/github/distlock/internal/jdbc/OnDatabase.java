package io.github.distlock.internal.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.distlock.testing.RedisProcess;
import io.github.distlock.testing.SqlServer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.springframework.dao.DataAccessException;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.support.TransactionTemplate;

/** One database, with the cases that run on each. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class OnDatabase {
    SqlServer server;
    RedisProcess store;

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

    /** These read the driver's errors. */
    @Nested
    class BusyConnections extends OnBank {
        BusyConnections() {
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
    }
}
