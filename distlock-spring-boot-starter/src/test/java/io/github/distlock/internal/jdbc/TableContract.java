package io.github.distlock.internal.jdbc;

import static io.github.distlock.testing.Conditions.eventually;
import static io.github.distlock.testing.Conditions.inThreads;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.github.distlock.lock.LockContext;
import io.github.distlock.lock.LockLostException;
import io.github.distlock.lock.LockOptions;
import io.github.distlock.testing.App;
import io.github.distlock.testing.RedisProcess;
import io.github.distlock.testing.SqlServer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.core.io.ClassPathResource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.init.ResourceDatabasePopulator;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

/** How the tables are made and kept small, and how long a row is waited for, on each database. */
abstract class TableContract extends OnBank {
    TableContract(RedisProcess redis, SqlServer database) {
        super(redis, database, false);
    }

    @Test
    void aMissingTableIsReportedWithItsScript() {
        String vendor = database.url().split(":", 3)[1].replace("mariadb", "mysql");
        String script = "META-INF/distlock/jdbc/schema-" + vendor + ".sql";

        try (Branch bare = branch("distlock.jdbc.initialize-schema=never", "distlock.jdbc.table-prefix=missing_")) {
            assertThatThrownBy(() -> bare.teller.fenced("k", () -> bare.ledger.add(1)))
                    .hasMessageContainingAll("missing_fence", script);
            assertThatThrownBy(() -> bare.teller.pay("p", 1, () -> bare.ledger.add(1)))
                    .hasMessageContainingAll("missing_idempotency", script);
        }

        assertThat(balance()).isZero();
        database.jdbc().batchUpdate("drop table distlock_fence", "drop table distlock_idempotency");
        new ResourceDatabasePopulator(new ClassPathResource(script))
                .execute(database.jdbc().getDataSource());
        assertThat(RecordContract.call(() -> one.teller.payFenced("p", 1, () -> one.ledger.add(1))))
                .isOne();
    }

    @Test
    void byDefaultOnlyAnEmbeddedDatabaseGetsTheTables() {
        branch("distlock.jdbc.initialize-schema=embedded", "distlock.jdbc.table-prefix=embedded_")
                .close();

        assertThat(catchThrowable(() -> number("count(*) from embedded_fence")) == null)
                .isEqualTo(database.url().contains(":h2:"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"Shop_", "ledger.a234567890123456789012345678901234567890", "ledger."})
    void instancesThatStartTogetherCreateTheTablesUnderThePrefix(String prefix) {
        database.jdbc().execute("create schema if not exists ledger");

        inThreads(3, thread -> {
            try (Branch branch = branch("distlock.jdbc.table-prefix=" + prefix, "bank.auto-commit=" + (thread == 0))) {
                branch.teller.payFenced("p" + prefix + thread, 1, () -> branch.ledger.add(1));
            }
        });

        assertThat(number("count(*) from " + prefix + "fence")).isOne();
        assertThat(number("count(*) from " + prefix + "idempotency"))
                .isEqualTo(3)
                .isEqualTo(balance());
    }

    @Test
    void anInstanceStartsWhileAFrozenHolderKeepsARow() {
        Paused<Long> frozen = pauseInCommit(one, () -> one.teller.payFenced("p", 1, () -> one.ledger.add(1)));

        branch().close();

        assertThat(frozen.commit()).isOne();
    }

    @Test
    void deletesOldRowsInBatchesAndWaitsForNoneThatIsInUse() throws Exception {
        for (String key : List.of("k", "old", "young")) {
            one.teller.fenced(key, () -> 0);
            one.teller.pay(key, 1, () -> 0L);
        }
        JdbcTemplate jdbc = database.jdbc();
        jdbc.update(
                "update distlock_fence set used_at = used_at - ?",
                Duration.ofDays(7).minusMinutes(10).toMillis());
        jdbc.update("update distlock_fence set used_at = used_at - 601000 where name not like '%young'");
        jdbc.update(
                "update distlock_idempotency set expires_at = expires_at - ?",
                Duration.ofHours(24).minusMinutes(10).toMillis());
        jdbc.update("update distlock_idempotency set expires_at = expires_at - 600001 where name not like '%young'");
        jdbc.update("insert into distlock_fence values "
                + IntStream.range(0, 450)
                        .mapToObj(id -> "('" + id + "', 'old', 1, 1)")
                        .collect(Collectors.joining(", ")));
        Paused<Integer> frozen = pauseInCommit(one, () -> one.teller.fenced("k", () -> 0));
        AtomicInteger batches = new AtomicInteger();
        other.pool.beforeEachCommit(batches::incrementAndGet);

        other.timers.fire(CleanUp.CLEAN_UP);

        eventually(() -> assertThat(jdbc.queryForList(
                        "select name from distlock_fence union all select name from distlock_idempotency",
                        String.class))
                .containsExactlyInAnyOrder("redis:lock:k", "redis:lock:young", "distlock:idempotent:pay:young"));
        assertThat(batches).hasValueGreaterThanOrEqualTo(4);
        frozen.commit();
    }

    @Test
    void theWaitForARowEndsByItselfButNotBeforeItsTime() {
        Paused<Integer> frozen = pauseInCommit(one, () -> one.teller.fenced("k", () -> 0));
        Duration wait = Duration.ofMillis(2200);
        try (App app = new App(redis, "bank.url=" + database.url(), Bank.class, Bank.OnJdbc.class)) {
            TransactionTemplate transaction = new TransactionTemplate(app.get(PlatformTransactionManager.class));
            long start = System.nanoTime();

            assertThatThrownBy(() -> app.locks()
                            .run(
                                    LockOptions.key("k").fenced(true).waitTime(wait),
                                    lock -> transaction.execute(status -> 0)))
                    .isInstanceOf(LockLostException.class);

            assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThan(wait.minusMillis(10));
        }
        frozen.commit();
    }

    @Test
    void eachDatabaseGetsItsOwnRows() {
        try (SqlServer second = SqlServer.h2();
                Branch both = branch(SecondDatabase.class, "second.url=" + second.url())) {
            TransactionTemplate elsewhere =
                    new TransactionTemplate(both.app.context().getBean("second", PlatformTransactionManager.class));

            long token = both.teller.fenced(
                    "k", () -> elsewhere.execute(status -> LockContext.current().fencingToken()));
            both.inTransaction(
                    status -> both.app.get(SecondDatabase.Service.class).pay("p"));

            assertThat(number("token from distlock_fence")).isEqualTo(token);
            assertThat(second.jdbc().queryForObject("select token from distlock_fence", Long.class))
                    .isEqualTo(token);
            assertThat(second.jdbc().queryForObject("select count(*) from distlock_idempotency", Long.class))
                    .isOne();
            assertThat(number("count(*) from distlock_idempotency")).isZero();
        }
    }
}
