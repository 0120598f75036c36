package io.github.distlock.internal.jdbc;

import static io.github.distlock.testing.Conditions.eventually;
import static io.github.distlock.testing.Conditions.finish;
import static io.github.distlock.testing.Conditions.inThread;
import static io.github.distlock.testing.Conditions.inThreads;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.alibaba.druid.pool.DruidDataSource;
import io.github.distlock.idempotency.IdempotencyOptions;
import io.github.distlock.idempotency.IdempotencyTemplate;
import io.github.distlock.lock.LockBusyException;
import io.github.distlock.lock.LockContext;
import io.github.distlock.lock.LockLostException;
import io.github.distlock.lock.LockOptions;
import io.github.distlock.testing.App;
import io.github.distlock.testing.Pool;
import io.github.distlock.testing.RedisProcess;
import io.github.distlock.testing.Relay;
import io.github.distlock.testing.SqlServer;
import io.github.distlock.testing.Timers;
import java.sql.Connection;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.core.io.ClassPathResource;
import org.springframework.dao.DataAccessException;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.init.ResourceDatabasePopulator;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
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

        List<Object> bare = List.of(
                redis,
                "bank.url=" + database.url(),
                Bank.class,
                Bank.OnJdbc.class,
                "distlock.jdbc.initialize-schema=never",
                "distlock.jdbc.table-prefix=missing_");
        assertThat(App.refusal(bare, Teller.class)).contains("The table missing_", script, "distlock.jdbc.enabled");
        try (App app = new App(bare)) {
            Bank.Ledger ledger = app.get(Bank.Ledger.class);
            TransactionTemplate transaction = new TransactionTemplate(app.get(PlatformTransactionManager.class));
            assertThatThrownBy(() ->
                            app.locks().run(LockOptions.key("k"), lock -> transaction.execute(status -> ledger.add(1))))
                    .hasMessageContainingAll("missing_fence", script);
            assertThatThrownBy(() -> app.get(IdempotencyTemplate.class)
                            .execute(IdempotencyOptions.of("pay", "p").store("jdbc"), Long.class, () -> ledger.add(1)))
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
    void onlyAnEmbeddedDatabaseGetsTheTablesIfTheSettingSaysSo() {
        Throwable refusal = catchThrowable(
                () -> branch("distlock.jdbc.initialize-schema=embedded", "distlock.jdbc.table-prefix=embedded_")
                        .close());

        assertThat(refusal == null).isEqualTo(database.url().contains(":h2:"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"first_", "ledger.first_"})
    void theFirstCallsMayComeInsideTransactionsThatHaveAllThePoolsConnections(String prefix) {
        database.jdbc().execute("create schema if not exists ledger");
        try (App app = new App(
                redis,
                "bank.url=" + database.url(),
                "bank.connections=4",
                "distlock.jdbc.table-prefix=" + prefix,
                Bank.class,
                Bank.OnJdbc.class)) {
            TransactionTemplate transaction = new TransactionTemplate(app.get(PlatformTransactionManager.class));
            JdbcTemplate own = new JdbcTemplate(app.get(Pool.class));
            CyclicBarrier full = new CyclicBarrier(4);

            inThreads(
                    4,
                    thread -> transaction.executeWithoutResult(status -> {
                        app.get(Bank.Ledger.class).balance();
                        own.update("insert into account values (?, 0, 0)", 10 + thread);
                        finish(inThread(full::await));
                        app.locks().run(LockOptions.key("k" + thread).waitTime(Duration.ofSeconds(60)), lock -> {});
                        if (thread > 0) {
                            status.setRollbackOnly();
                        }
                    }));
        }

        assertThat(number("count(*) from " + prefix + "fence")).isOne();
        assertThat(number("count(*) from account"))
                .as("what was rolled back stays so")
                .isEqualTo(2);
        assertThatThrownBy(() -> number("count(*) from " + prefix + "idempotency"))
                .isInstanceOf(DataAccessException.class);
    }

    @Test
    void theFirstCallMayComeInsideAReadOnlyTransaction() {
        try (App app = new App(
                redis,
                "bank.url=" + database.url(),
                "distlock.jdbc.table-prefix=reader_",
                Bank.class,
                Bank.OnJdbc.class)) {
            TransactionTemplate reader = new TransactionTemplate(app.get(PlatformTransactionManager.class));
            reader.setReadOnly(true);

            reader.executeWithoutResult(status -> {
                app.get(Bank.Ledger.class).balance();
                app.locks().run(LockOptions.key("k"), lock -> {});
            });
        }

        assertThat(number("count(*) from reader_fence")).isOne();
    }

    @Test
    void aProxyThatDropsRequestsToCancelDoesNotMakeTheWaitEndless() {
        assumeTrue(!database.url().contains(":h2:"), "H2 has no address");
        Paused<Integer> frozen = pauseInCommit(one, () -> one.teller.fenced("k", () -> 0));
        try (Relay proxy = new Relay(database.port());
                App app = new App(
                        redis,
                        "bank.url=" + database.urlAt(proxy.port())
                                + (database.isMySql() ? "&sessionVariables=innodb_lock_wait_timeout=100000" : ""),
                        Bank.class,
                        Bank.OnJdbc.class,
                        Teller.class)) {
            // PostgreSQL's request is 16 bytes long.
            proxy.loseRequests(request -> request.startsWith("\0\0\0\20") || request.contains("KILL"));

            assertThatThrownBy(() -> finish(inThread(() -> app.get(Teller.class).hasty("k", () -> 0))))
                    .isInstanceOf(LockBusyException.class);
        }
        frozen.commit();
    }

    @Test
    void theApplicationsOwnStatementsKeepTheSessionsLimitOnWaits() throws Exception {
        String limit = database.url().contains(":postgresql:")
                ? "select current_setting('lock_timeout')"
                : database.url().contains(":h2:") ? "select lock_timeout()" : "select @@innodb_lock_wait_timeout";
        JdbcTemplate own = new JdbcTemplate(one.pool);
        one.teller.pay("p", 1, () -> 1L);
        forgetWhenIdle();

        one.inTransaction(status -> {
            if (database.url().contains(":postgresql:")) {
                own.execute("set local lock_timeout = '77s'");
            }
            String before = own.queryForObject(limit, String.class);
            one.teller.fenced(List.of("a", "b"), () -> RecordContract.call(() -> one.teller.pay("p", 1, () -> 2L)));
            return assertThat(own.queryForObject(limit, String.class)).isEqualTo(before);
        });
    }

    @Test
    void druidsWallFilterLetsEveryStatementPass() throws Exception {
        Timers timers = new Timers(CleanUp.CLEAN_UP);
        try (DruidDataSource druid = new DruidDataSource()) {
            druid.setUrl(database.url());
            druid.setFilters("wall");
            druid.setMaxActive(2);
            JdbcTransactionManager manager = new JdbcTransactionManager(druid);
            try (App app = new App(
                    redis,
                    timers,
                    "distlock.jdbc.table-prefix=wall_",
                    Bank.Advice.class,
                    App.bean(PlatformTransactionManager.class, manager),
                    Teller.class)) {
                Teller teller = app.get(Teller.class);
                teller.payFenced("p", 1, () -> 1L);
                TransactionTemplate reader = new TransactionTemplate(manager);
                reader.setReadOnly(true);
                reader.setIsolationLevel(
                        database.url().contains(":h2:")
                                ? TransactionDefinition.ISOLATION_SERIALIZABLE
                                : TransactionDefinition.ISOLATION_REPEATABLE_READ);
                try (Connection last = druid.getConnection()) {
                    reader.execute(status -> teller.read("k", () -> 0));
                }
                database.jdbc()
                        .batchUpdate("update wall_fence set used_at = 0", "update wall_idempotency set expires_at = 0");
                timers.fireHeld();

                eventually(
                        () -> assertThat(number("count(*) from wall_fence") + number("count(*) from wall_idempotency"))
                                .isZero());
            }
        }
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
    void deletesOldRowsInBatchesAndLeavesOutOneThatIsInUse() throws Exception {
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
        Timers timers = new Timers(CleanUp.CLEAN_UP);
        App cleaning =
                new App(redis, timers, "bank.url=" + database.url(), Bank.class, Bank.OnJdbc.class, Teller.class);
        AtomicInteger batches = new AtomicInteger();
        cleaning.get(Pool.class).beforeEachCommit(batches::incrementAndGet);
        try (cleaning) {
            eventually(() -> {
                timers.fireHeld();
                assertThat(jdbc.queryForList(
                                "select name from distlock_fence union all select name from distlock_idempotency",
                                String.class))
                        .containsExactlyInAnyOrder("redis:lock:k", "redis:lock:young", "distlock:idempotent:pay:young");
            });
        }
        assertThat(batches).hasValueGreaterThanOrEqualTo(4);
        frozen.commit();
    }

    @Test
    void theCleanUpSendsAFewStatementsForAThousandRows() {
        database.jdbc()
                .update("insert into distlock_fence values "
                        + IntStream.range(0, 1000)
                                .mapToObj(id -> "('" + id + "', 'old', 1, 1)")
                                .collect(Collectors.joining(", ")));
        int before = one.pool.statements.get();

        one.timers.fire(CleanUp.CLEAN_UP);
        eventually(() -> assertThat(number("count(*) from distlock_fence")).isZero());

        assertThat(one.pool.statements.get() - before).isBetween(5, 100);
    }

    @Test
    void theWaitForARowEndsByItselfButNotBeforeItsTime() {
        Paused<Integer> frozen = pauseInCommit(one, () -> one.teller.fenced("k", () -> 0));
        Duration wait = Duration.ofMillis(2200);
        try (App app = new App(redis, "bank.url=" + database.url(), Bank.class, Bank.OnJdbc.class)) {
            TransactionTemplate transaction = new TransactionTemplate(app.get(PlatformTransactionManager.class));
            long start = System.nanoTime();

            assertThatThrownBy(() -> app.locks()
                            .run(LockOptions.key("k").waitTime(wait), lock -> transaction.execute(status -> 0)))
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
