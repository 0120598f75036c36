package io.github.distlock.internal.jdbc;

import static io.github.distlock.testing.Conditions.eventually;
import static io.github.distlock.testing.Conditions.finish;
import static io.github.distlock.testing.Conditions.inThread;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.distlock.lock.LockLostException;
import io.github.distlock.lock.StaleSnapshotException;
import io.github.distlock.testing.OnRedis;
import io.github.distlock.testing.SqlServer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.TransactionDefinition;

/** A database that distlock has no dialect for, with row versions and with table locks. */
class StandardSqlIT extends OnRedis {
    @ParameterizedTest
    @ValueSource(strings = {"mvcc", "locks"})
    void itFencesRecordsAndCleansUp(String concurrency) throws Exception {
        SqlServer database = closing(SqlServer.hsqldb(concurrency));
        JdbcTemplate jdbc = database.jdbc();
        jdbc.batchUpdate("create table account (id int, balance bigint)", "insert into account values (1, 0)");
        Branch one = closing(new Branch(redis, database, false));
        Branch other = closing(new Branch(redis, database, false));
        CompletableFuture<Boolean> paused = new CompletableFuture<>();
        one.pool.beforeNextCommit(() -> {
            redis.call("FLUSHALL");
            paused.complete(true);
            database.awaitWaiting(1);
        });

        Future<Long> first = inThread(() -> one.teller.fenced("k", () -> one.ledger.add(1)));
        finish(paused);
        assertThat(other.teller.payFenced("p", 10, () -> other.ledger.add(10))).isEqualTo(11);
        assertThat(finish(first)).isOne();

        OnBank.awaitReleases(other.app, redis);
        redis.call("FLUSHALL");
        assertThat(one.teller.payFenced("p", 10, () -> one.ledger.add(10))).isEqualTo(11);
        long joined = one.inTransaction(
                TransactionDefinition.ISOLATION_REPEATABLE_READ,
                status -> one.teller.fenced("k", () -> one.ledger.add(100)));
        assertThat(joined).isEqualTo(111);

        jdbc.update("update distlock_fence set token = ?, used_at = 0", Long.MAX_VALUE);
        assertThatThrownBy(() -> one.teller.fenced("k", () -> 0)).isInstanceOf(LockLostException.class);
        one.timers.fire(CleanUp.CLEAN_UP);
        eventually(() ->
                assertThat(jdbc.queryForList("select id from distlock_fence")).isEmpty());
    }

    @Test
    void aSnapshotThatIsOlderThanARivalsCommitIsRefused() {
        SqlServer database = closing(SqlServer.hsqldb("mvcc"));
        database.jdbc()
                .batchUpdate("create table account (id int, balance bigint)", "insert into account values (1, 0)");
        Branch one = closing(new Branch(redis, database, false));

        for (String row : List.of("new", "old")) {
            assertThatThrownBy(() -> one.inTransaction(TransactionDefinition.ISOLATION_REPEATABLE_READ, status -> {
                        one.ledger.balance();
                        finish(inThread(() -> one.teller.fenced("k", () -> one.ledger.add(1))));
                        return one.teller.fenced("k", () -> one.ledger.add(10));
                    }))
                    .as(row)
                    .isInstanceOf(StaleSnapshotException.class);
        }
    }
}
