package io.github.distlock.internal.jdbc;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.distlock.internal.transaction.JdbcTransaction;
import io.github.distlock.internal.transaction.Transaction;
import io.github.distlock.internal.transaction.TransactionHook;
import io.github.distlock.internal.transaction.Transactions;
import io.github.distlock.lock.LockOptions;
import io.github.distlock.testing.OnRedis;
import io.github.distlock.testing.SqlServer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;

/** A feature that the rest of distlock has never heard of takes part in transactions from its own package. */
class TransactionHookIT extends OnRedis {
    private final SqlServer database = SqlServer.h2();
    private final List<String> heard = new ArrayList<>();

    /** It writes a row of its own just before the commit. */
    private class Audit implements TransactionHook {
        @Override
        public void beforeBegin(Transaction transaction) {
            heard.add("before begin");
        }

        @Override
        public void afterBegin(Transaction transaction) {
            heard.add("after begin");
        }

        @Override
        public void savepointUndone() {
            heard.add("savepoint undone");
        }

        @Override
        public void beforeCommit(Transaction transaction) {
            heard.add("before commit");
            new JdbcTemplate(new SingleConnectionDataSource(
                            ((JdbcTransaction) transaction.sql().get(0)).connection(), true))
                    .update("insert into audit values (1)");
        }

        @Override
        public CompletableFuture<?> approveCommit() {
            heard.add("approve");
            return completedFuture(true);
        }

        @Override
        public CompletableFuture<?> afterCompletion(Transaction transaction, boolean committed) {
            heard.add(committed ? "committed" : "rolled back");
            return completedFuture(true);
        }
    }

    @BeforeEach
    void empty() {
        heard.clear();
        database.jdbc().batchUpdate("create table if not exists audit (id int)", "delete from audit");
    }

    @AfterAll
    void stopDatabase() {
        database.close();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aHookHearsEachStepOfATransactionInItsScopeAndOfNoOther(boolean jpa) {
        Branch branch = closing(new Branch(redis, database, jpa));

        new Audit().during(() -> branch.inTransaction(status -> heard.add("body")));
        branch.inTransaction(status -> 0);

        assertThat(heard)
                .containsExactly("before begin", "after begin", "body", "before commit", "approve", "committed");
        assertThat(rows()).isOne();
    }

    @Test
    void aHookThatJoinsAnOpenTransactionHearsOfTheSavepointsBeforeIt() {
        Branch branch = closing(new Branch(redis, database, false));

        branch.inTransaction(status -> {
            Object before = status.createSavepoint();
            branch.app.get(Transactions.class).open().get(0).register(new Audit());
            status.rollbackToSavepoint(status.createSavepoint());
            heard.add("still there");
            status.rollbackToSavepoint(before);
            status.setRollbackOnly();
            return 0;
        });

        assertThat(heard).containsExactly("still there", "savepoint undone", "rolled back");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aHookThatRefusesTheCommitRollsBackAndItsOwnExceptionReachesTheCaller(boolean jpa) {
        Branch branch = closing(new Branch(redis, database, jpa));
        RuntimeException refusal = new IllegalStateException();
        Audit refusing = new Audit() {
            @Override
            public CompletableFuture<?> approveCommit() {
                return failedFuture(refusal);
            }
        };

        assertThatThrownBy(() -> refusing.during(() -> branch.inTransaction(status -> 0)))
                .isSameAs(refusal);

        assertThat(heard).endsWith("before commit", "rolled back");
        assertThat(rows()).isZero();
    }

    @Test
    void aHookThatThrowsAtTheEndKeepsNoLockFromBeingReleased() {
        Branch branch = closing(new Branch(redis, database, false));

        branch.inTransaction(status -> {
            branch.app.locks().run(LockOptions.key("k"), lock -> {});
            return branch.app.get(Transactions.class).open().get(0).register(new TransactionHook() {
                @Override
                public CompletableFuture<?> afterCompletion(Transaction transaction, boolean committed) {
                    throw new IllegalStateException("broken");
                }
            });
        });

        awaitNoLocks();
    }

    private long rows() {
        return database.jdbc().queryForObject("select count(*) from audit", Long.class);
    }
}
