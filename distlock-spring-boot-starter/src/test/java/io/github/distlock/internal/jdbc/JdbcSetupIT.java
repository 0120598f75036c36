package io.github.distlock.internal.jdbc;

import static io.github.distlock.testing.Conditions.eventually;
import static io.github.distlock.testing.Conditions.finish;
import static io.github.distlock.testing.Conditions.inThread;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.fail;
import static org.mockito.Mockito.mock;
import static org.springframework.transaction.support.TransactionSynchronizationManager.isCurrentTransactionReadOnly;

import io.github.distlock.AspectOrder;
import io.github.distlock.idempotency.IdempotencyOptions;
import io.github.distlock.idempotency.IdempotencyTemplate;
import io.github.distlock.idempotency.Idempotent;
import io.github.distlock.internal.Futures;
import io.github.distlock.internal.transaction.TransactionHook;
import io.github.distlock.internal.transaction.Transactions;
import io.github.distlock.lock.DistributedLock;
import io.github.distlock.lock.LockLostException;
import io.github.distlock.lock.LockOptions;
import io.github.distlock.lock.LockTemplate;
import io.github.distlock.lock.LockType;
import io.github.distlock.lua.AtomicLua;
import io.github.distlock.testing.App;
import io.github.distlock.testing.Deployment;
import io.github.distlock.testing.OnRedis;
import io.github.distlock.testing.Pool;
import io.github.distlock.testing.SqlServer;
import io.github.distlock.testing.Timers;
import jakarta.transaction.UserTransaction;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.aspectj.lang.ProceedingJoinPoint;
import org.aspectj.lang.annotation.AfterReturning;
import org.aspectj.lang.annotation.Around;
import org.aspectj.lang.annotation.Aspect;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.datasource.LazyConnectionDataSourceProxy;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.RollbackOn;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.jta.JtaTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;
import org.springframework.util.Assert;

/** Settings, start-up and other advice, none of which depends on the kind of database. */
class JdbcSetupIT extends OnRedis {
    private SqlServer database;

    @BeforeEach
    void newDatabase() {
        database = closing(SqlServer.h2());
    }

    @Test
    void anApplicationThatUsesNeitherFeatureGetsNoTableNoQueryAndNoTimer() {
        Timers timers = new Timers(CleanUp.CLEAN_UP);
        App app = bank(timers, NoTransaction.class);

        app.get(NoTransaction.class).run();
        app.get(IdempotencyTemplate.class)
                .execute(IdempotencyOptions.of("pay", "p").store("redis"), Integer.class, () -> 1);
        app.get(IdempotencyTemplate.class)
                .forget(IdempotencyOptions.of("pay", "p").store("redis"));

        assertThat(app.get(Pool.class).taken).hasValue(0);
        assertThat(timers.isHolding()).isFalse();
    }

    @Test
    void theTemplatesCreateTheTablesWithTheirFirstCallAndTheCleanUpEndsWithTheApplication() {
        Timers timers = new Timers(CleanUp.CLEAN_UP);
        App app = bank(timers, "bank.connections=1", "distlock.idempotency.store= JDBC ");
        TransactionTemplate transaction = new TransactionTemplate(app.get(PlatformTransactionManager.class));

        app.locks().run(LockOptions.key("k"), lock -> transaction.execute(status -> 0));
        app.get(IdempotencyTemplate.class).execute(IdempotencyOptions.of("pay", "p"), Integer.class, () -> 1);
        app.get(IdempotencyTemplate.class)
                .execute(IdempotencyOptions.of("pay", "q").store("redis"), Integer.class, () -> 1);

        assertThat(rows("distlock_fence")).isOne().isEqualTo(rows("distlock_idempotency"));
        assertThat(timers.isHolding()).isTrue();
        app.close();
        assertThat(timers.isHolding()).isFalse();
    }

    @Test
    void shortLivedRowsAreDeletedByThemselves() {
        App app = bank("distlock.jdbc.fence-ttl=3s", "distlock.lock.watchdog-timeout=3s");
        IdempotencyOptions brief =
                IdempotencyOptions.of("pay", "p").store("jdbc").ttl(Duration.ofMillis(1));

        app.locks()
                .run(
                        LockOptions.key("k"),
                        lock -> app.get(IdempotencyTemplate.class).execute(brief, Integer.class, () -> 1));

        eventually(() -> assertThat(rows("distlock_fence") + rows("distlock_idempotency"))
                .isZero());
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "distlock.jdbc.table-prefix=a; drop table b; --",
                "distlock.jdbc.table-prefix=my-app_",
                "distlock.jdbc.table-prefix=1st_",
                "distlock.jdbc.table-prefix=a.b.c_",
                "distlock.jdbc.table-prefix=\"a\".b_",
                "distlock.jdbc.table-prefix=a2345678901234567890123456789012345678901",
                "distlock.jdbc.initialize-schema=sometimes",
                "distlock.jdbc.fence-ttl=7",
                "distlock.jdbc.fence-ttl=0",
                "distlock.jdbc.fence-ttl=29s",
                "distlock.jdbc.enabled=maybe",
                "distlock.idempotency.store=zookeeper"
            })
    void aBadSettingStopsStartUpAndIsNamed(String setting) {
        assertThat(App.refusal(redis, setting)).contains(setting.split("=", 2)[0]);
    }

    static Stream<Arguments> mistakes() {
        return Stream.of(
                Arguments.of(LongLease.class, "distlock.jdbc.fence-ttl"),
                Arguments.of(ReadOnly.class, "read-only"),
                Arguments.of(Suspending.class, "NOT_SUPPORTED"),
                Arguments.of(Misspelt.class, "store is 'jbdc'. Use auto, redis or jdbc"));
    }

    @ParameterizedTest
    @MethodSource("mistakes")
    void aMethodThatCannotWorkStopsStartUp(Class<?> service, String reason) {
        assertThat(App.refusal(redis, "bank.url=" + database.url(), Bank.class, Bank.OnJdbc.class, service))
                .contains(service.getSimpleName() + ".run", reason);
    }

    @Test
    void aLockWithSeveralHoldersIsNotFencedAndNeedsNoTable() {
        Shared shared = bank(Shared.class).get(Shared.class);

        shared.read();
        shared.permitted();

        assertThat(tables()).isEmpty();
    }

    @Test
    void oneSettingKeepsDistlockOutOfTheDatabase() {
        String off = "distlock.jdbc.enabled= Off ";
        App app = bank(off, Fenced.class);

        assertThatThrownBy(() -> app.get(Fenced.class).run(() -> redis.call("FLUSHALL")))
                .isInstanceOf(LockLostException.class);

        assertThat(tables()).isEmpty();
        assertThat(app.get(Pool.class).statements).hasValue(0);
        assertThat(App.refusal(redis, off, "distlock.idempotency.store=jdbc")).contains("distlock.jdbc.enabled");
        assertThat(App.refusal(redis, off, "bank.url=" + database.url(), Bank.class, Bank.OnJdbc.class, Recorded.class))
                .contains("Recorded.", "distlock.jdbc.enabled");
    }

    @Test
    void aUserWhoMayNotCreateOrWriteTheTableStopsStartUp() {
        database.jdbc().execute("create user shop password 'secret'");
        List<Object> limited = List.of(
                redis,
                "bank.url=" + database.url().split(";", 2)[0] + ";USER=shop;PASSWORD=secret",
                Bank.class,
                Bank.OnJdbc.class,
                Fenced.class);
        assertThat(App.refusal(limited))
                .contains(
                        "Fenced.run",
                        "could not create",
                        "Not enough rights",
                        "schema-h2.sql",
                        "distlock.jdbc.enabled");

        bank(Fenced.class);
        database.jdbc().execute("grant select, insert, update on distlock_fence to shop");
        assertThat(App.refusal(limited))
                .contains("cannot use the table", "Not enough rights", "schema-h2.sql", "distlock.jdbc.enabled");

        database.jdbc().execute("grant delete on distlock_fence to shop");
        app(limited).get(Fenced.class).run(() -> {});
        assertThat(rows("distlock_fence")).isOne();
    }

    @Test
    void aTableThatATestHasDroppedComesBack() {
        Fenced fenced = bank(Fenced.class).get(Fenced.class);
        database.jdbc().execute("drop all objects");

        fenced.run(() -> {});

        assertThat(rows("distlock_fence")).isOne();
    }

    @Test
    void aReaderBringsADroppedTableBackToo() {
        App app = bank(Teller.class);
        database.jdbc().execute("drop all objects");

        app.get(Teller.class).read("k", () -> 0);

        assertThat(rows("distlock_fence")).isOne();
    }

    @Test
    void h2sRepeatableReadCannotBeJoinedOnceALockHasARow() {
        App app = bank();
        TransactionTemplate caller = new TransactionTemplate(app.get(PlatformTransactionManager.class));
        caller.setIsolationLevel(TransactionDefinition.ISOLATION_REPEATABLE_READ);
        Runnable call = () -> caller.executeWithoutResult(status -> app.locks().run(LockOptions.key("k"), lock -> {}));
        call.run();

        assertThatThrownBy(call::run).hasMessageContaining("a snapshot for each table");
    }

    @Test
    void aLazyConnectionGoesWhereTheMethodItselfRoutesIt() {
        SqlServer second = closing(SqlServer.h2());
        AtomicReference<SqlServer> target = new AtomicReference<>(database);
        DataSource lazy = new LazyConnectionDataSourceProxy(routing(target::get, database, second));
        Fenced fenced = app(
                        Bank.Advice.class,
                        App.bean(PlatformTransactionManager.class, new JdbcTransactionManager(lazy)),
                        Fenced.class)
                .get(Fenced.class);
        second.jdbc().execute("create table own (id int)");

        fenced.run(() -> {
            target.set(second);
            new JdbcTemplate(lazy).update("insert into own select count(*) from distlock_fence");
        });

        assertThat(second.jdbc().queryForList("select id from own", Integer.class))
                .containsExactly(1);
        assertThat(rows("distlock_fence")).isZero();
    }

    @Test
    void onlyAStoreThatIsAskedForStopsStartUpOnAManagerWithNoConnection() {
        App.Setup jta =
                App.bean(PlatformTransactionManager.class, new JtaTransactionManager(mock(UserTransaction.class)));

        app(jta, Fenced.class);
        assertThat(App.refusal(redis, jta, Recorded.class)).contains("Recorded.", "JtaTransactionManager");
        assertThat(App.refusal(redis, "distlock.idempotency.store=jdbc", Undeclared.class))
                .contains("Undeclared.run", "no single PlatformTransactionManager");
    }

    @Test
    void aDatabaseThatIsDownAtStartUpIsPreparedByTheFirstCall() {
        DriverManagerDataSource source = new DriverManagerDataSource("jdbc:h2:mem:absent;IFEXISTS=TRUE");
        App app = app(
                Bank.Advice.class,
                App.bean(PlatformTransactionManager.class, new JdbcTransactionManager(source)),
                Fenced.class);

        source.setUrl(database.url());
        app.get(Fenced.class).run(() -> {});

        assertThat(rows("distlock_fence")).isOne();
    }

    @Test
    void aRefusedTransactionIsClosedAlsoOnAManagerWithNoSynchronization() {
        App app = bank(Fenced.class);
        app.get(JdbcTransactionManager.class)
                .setTransactionSynchronization(JdbcTransactionManager.SYNCHRONIZATION_NEVER);
        Fenced fenced = app.get(Fenced.class);
        fenced.run(() -> fenced.run(() -> {}));
        database.jdbc().update("update distlock_fence set token = ?", Long.MAX_VALUE);

        assertThatThrownBy(() -> fenced.run(() -> {})).isInstanceOf(LockLostException.class);

        assertThat(app.get(Pool.class).active()).isZero();
        assertThat(app.get(Transactions.class).shared()).isNull();
    }

    @Test
    void eachStoreHasItsOwnRowForAKey() {
        App app = bank(closing(Deployment.of("redlock")));
        TransactionTemplate transaction = new TransactionTemplate(app.get(PlatformTransactionManager.class));

        Stream.of("redis", "redlock")
                .forEach(store ->
                        app.locks().run(LockOptions.key("k").store(store), lock -> transaction.execute(status -> 0)));

        assertThat(database.jdbc().queryForList("select name from distlock_fence", String.class))
                .containsExactlyInAnyOrder("redis:lock:k", "redlock:lock:k");
    }

    @Test
    void aRoutingDataSourceGetsATableARowAndACleanUpInEachDatabase() {
        Timers timers = new Timers(CleanUp.CLEAN_UP);
        SqlServer second = closing(SqlServer.h2());
        AtomicReference<SqlServer> tenant = new AtomicReference<>();
        AbstractRoutingDataSource routing = routing(tenant::get, database, second);
        Fenced fenced = app(
                        timers,
                        Bank.Advice.class,
                        App.bean(PlatformTransactionManager.class, new JdbcTransactionManager(routing)),
                        Fenced.class)
                .get(Fenced.class);

        tenant.set(database);
        fenced.run(() -> {
            tenant.set(second);
            fenced.run(() -> {});
        });

        assertThat(rows("distlock_fence")).isOne();
        assertThat(second.jdbc().queryForList("select id from distlock_fence")).hasSize(1);

        tenant.set(null);
        List<JdbcTemplate> both = List.of(database.jdbc(), second.jdbc());
        both.forEach(jdbc -> jdbc.update("update distlock_fence set used_at = 0"));
        timers.fireHeld();
        eventually(() -> assertThat(both)
                .allMatch(jdbc ->
                        jdbc.queryForList("select id from distlock_fence").isEmpty()));
    }

    @Test
    void aReadersRowIsRaisedOnThePrimaryWhereReadersGoToAReplica() {
        SqlServer replica = closing(SqlServer.h2());
        AbstractRoutingDataSource routing =
                routing(() -> isCurrentTransactionReadOnly() ? replica : database, database, replica);
        JdbcTransactionManager manager = new JdbcTransactionManager(new LazyConnectionDataSourceProxy(routing));
        LockTemplate locks =
                app(App.bean(PlatformTransactionManager.class, manager)).locks();
        TransactionTemplate reader = new TransactionTemplate(manager);
        reader.setReadOnly(true);

        locks.run(LockOptions.key("a"), lock -> reader.execute(status -> 0));
        boolean stillReads =
                reader.execute(status -> locks.execute(LockOptions.key("b"), lock -> isCurrentTransactionReadOnly()));

        assertThat(stillReads).isTrue();
        assertThat(rows("distlock_fence")).isEqualTo(2);
    }

    @Test
    void withTransactionAdviceOutsideOursTheOpenTransactionIsTheMethodsOwn() {
        App app = app(
                AdviceOutside.class,
                App.bean(
                        PlatformTransactionManager.class,
                        new JdbcTransactionManager(database.jdbc().getDataSource())),
                Fenced.class,
                Recorded.class);

        app.get(Fenced.class).run(() -> assertThat(rows("distlock_fence")).isZero());
        app.get(Recorded.class)
                .apart(() -> assertThat(rows("distlock_idempotency")).isZero());

        assertThat(rows("distlock_fence")).isOne().isEqualTo(rows("distlock_idempotency"));
    }

    @Test
    void adviceThatRetriesOrChangesTheResultGivesEveryRepeatTheFirstAnswer() {
        App app = bank(Recorded.class, OtherAdvice.class);
        Recorded recorded = app.get(Recorded.class);
        AtomicInteger runs = new AtomicInteger();
        Supplier<String> failsOnce = () -> {
            Assert.state(runs.incrementAndGet() > 1, "first try");
            return "paid";
        };

        assertThat(recorded.run(failsOnce)).isEqualTo("paid!");
        assertThat(recorded.run(failsOnce)).isEqualTo("paid!");
        OnBank.awaitReleases(app, redis);
        redis.call("FLUSHALL");
        assertThat(recorded.run(failsOnce)).isEqualTo("paid!");
        assertThat(recorded.run(failsOnce)).isEqualTo("paid!");
        assertThat(runs).hasValue(2);
    }

    @Test
    void adviceMayRetryInsideTheCallersTransaction() {
        App app = bank(Recorded.class, OtherAdvice.class);
        AtomicInteger runs = new AtomicInteger();

        String answer = new TransactionTemplate(app.get(PlatformTransactionManager.class))
                .execute(status -> app.get(Recorded.class).runInCallers(() -> {
                    Assert.state(runs.incrementAndGet() > 1, "first try");
                    return "paid";
                }));
        OnBank.awaitReleases(app, redis);
        redis.call("FLUSHALL");

        assertThat(app.get(Recorded.class).runInCallers(() -> "again"))
                .isEqualTo(answer)
                .isEqualTo("paid!");
    }

    @Test
    void adviceThatChangesTheResultInPlaceDoesSoForRepeatsToo() {
        App app = bank(Recorded.class, OtherAdvice.class);
        Recorded recorded = app.get(Recorded.class);

        assertThat(recorded.secrets()).containsExactly("***");
        assertThat(recorded.secrets()).containsExactly("***");
        OnBank.awaitReleases(app, redis);
        redis.call("FLUSHALL");
        assertThat(recorded.secrets()).containsExactly("***");
    }

    @Test
    void adviceThatMovesTheBodyToAnotherThreadTakesTheRecordAlong() {
        Recorded recorded = bank(Recorded.class, OtherAdvice.class).get(Recorded.class);

        assertThat(recorded.elsewhere(() -> "first")).isEqualTo("first");
        eventually(() -> assertThat(redis.keys("lock:idempotent:*")).isEmpty());
        redis.call("FLUSHALL");

        assertThat(recorded.elsewhere(() -> "second")).isEqualTo("first");
    }

    @Test
    void aCallerThatGivesUpWhileAnotherThreadCommitsLeavesNoResultInRedis() {
        App app = bank(Recorded.class, OtherAdvice.class);
        OtherAdvice advice = app.get(OtherAdvice.class);
        CompletableFuture<Void> commit = new CompletableFuture<>();
        TransactionHook slowCommit = new TransactionHook() {
            @Override
            public CompletableFuture<?> approveCommit() {
                advice.timeLimit.complete(null);
                return commit;
            }
        };

        assertThatThrownBy(() -> app.get(Recorded.class).limited(() -> {
                    app.get(Transactions.class).open().get(0).register(slowCommit);
                    return "undone";
                }))
                .hasMessage("Timed out");
        commit.completeExceptionally(new IllegalStateException("The commit failed"));
        assertThatThrownBy(() -> finish(advice.moved)).hasStackTraceContaining("The commit failed");
        OnBank.awaitReleases(app, redis);

        assertThat(app.get(Recorded.class).limited(() -> "second")).isEqualTo("second");
    }

    @Test
    void aRetryWhoseConditionIsFalseGetsNoRecord() {
        Recorded recorded = bank(Recorded.class, OuterRetry.class).get(Recorded.class);
        AtomicBoolean once = new AtomicBoolean(true);

        assertThat(recorded.conditional(once)).isEqualTo("second try");
        assertThat(database.jdbc().queryForList("select * from distlock_idempotency"))
                .isEmpty();
    }

    @Test
    void aMethodWhoseCallerChoosesItsDatabaseIsRefused() {
        SqlServer second = closing(SqlServer.h2());
        App app = bank(Recorded.class, SecondDatabase.class, "second.url=" + second.url());

        assertThatThrownBy(() -> new TransactionTemplate(
                                app.context().getBean("second", PlatformTransactionManager.class))
                        .execute(status -> app.get(Recorded.class).runInCallers(() -> fail("It ran"))))
                .hasMessageContaining("Recorded.runInCallers has no @Transactional");
    }

    @Test
    void requiresNewIsRefusedWhereItsAdviceIsNotAroundOurs() {
        Recorded recorded = app(
                        App.bean(
                                PlatformTransactionManager.class,
                                new JdbcTransactionManager(database.jdbc().getDataSource())),
                        Recorded.class)
                .get(Recorded.class);

        assertThatThrownBy(() -> recorded.apart(() -> {}))
                .hasMessageContaining("cannot reach the REQUIRES_NEW transaction");
    }

    @Test
    void aScriptCanBeRecordedToo() {
        App app = bank(Recorded.class);
        Recorded recorded = app.get(Recorded.class);

        assertThat(recorded.script()).isOne();
        OnBank.awaitReleases(app, redis);
        redis.call("FLUSHALL");

        assertThat(recorded.script()).isOne();
        assertThat(redis.keys("n")).isEmpty();
    }

    private static AbstractRoutingDataSource routing(Supplier<SqlServer> choice, SqlServer... targets) {
        AbstractRoutingDataSource routing = new AbstractRoutingDataSource() {
            @Override
            protected Object determineCurrentLookupKey() {
                return choice.get();
            }
        };
        routing.setTargetDataSources(Stream.of(targets)
                .collect(Collectors.toMap(each -> each, each -> each.jdbc().getDataSource())));
        routing.afterPropertiesSet();
        return routing;
    }

    private App bank(Object... parts) {
        return app("bank.url=" + database.url(), Bank.class, Bank.OnJdbc.class, List.of(parts));
    }

    private List<String> tables() {
        return database.jdbc()
                .queryForList(
                        "select table_name from information_schema.tables where table_schema = 'PUBLIC'", String.class);
    }

    private long rows(String table) {
        return database.jdbc().queryForObject("select count(*) from " + table, Long.class);
    }

    @EnableTransactionManagement(proxyTargetClass = true, order = 0, rollbackOn = RollbackOn.ALL_EXCEPTIONS)
    static class AdviceOutside {}

    @Aspect
    @Order(Ordered.LOWEST_PRECEDENCE - 1)
    static class OtherAdvice {
        final CompletableFuture<Void> timeLimit = new CompletableFuture<>();
        volatile CompletableFuture<Object> moved;

        /** The first call runs out of time. */
        @Around("execution(* *..Recorded.limited(..))")
        Object limit(ProceedingJoinPoint call) throws Throwable {
            if (timeLimit.isDone()) {
                return call.proceed();
            }
            moved = inThread(() -> move(call));
            finish(timeLimit);
            throw new IllegalStateException("Timed out");
        }

        @Around("execution(String *..Recorded.run*(..))")
        Object retry(ProceedingJoinPoint call) throws Throwable {
            try {
                return call.proceed() + "!";
            } catch (IllegalStateException e) {
                return call.proceed() + "!";
            }
        }

        @AfterReturning(pointcut = "execution(* *..Recorded.secrets())", returning = "secrets")
        void mask(List<String> secrets) {
            secrets.set(0, "***");
        }

        @Around("execution(* *..Recorded.elsewhere(..))")
        Object move(ProceedingJoinPoint call) {
            return finish(inThread(() -> {
                try {
                    return call.proceed();
                } catch (Throwable failure) {
                    throw Futures.rethrow(failure);
                }
            }));
        }
    }

    @Aspect
    @Order(AspectOrder.IDEMPOTENT - 1)
    static class OuterRetry {
        @Around("execution(* *..Recorded.conditional(..))")
        Object retry(ProceedingJoinPoint call) throws Throwable {
            try {
                return call.proceed();
            } catch (IllegalStateException e) {
                return call.proceed();
            }
        }
    }

    static class Fenced {
        @DistributedLock(key = "'k'")
        @Transactional(propagation = Propagation.REQUIRES_NEW)
        public void run(Runnable work) {
            work.run();
        }
    }

    static class Recorded {
        @Idempotent(name = "run", key = "'k'", fingerprint = "1", store = "jdbc")
        @Transactional
        public String run(Supplier<String> work) {
            return work.get();
        }

        @Idempotent(name = "inCallers", key = "'k'", fingerprint = "1", store = "jdbc")
        public String runInCallers(Supplier<String> work) {
            return work.get();
        }

        @Idempotent(name = "elsewhere", key = "'k'", fingerprint = "1", store = "jdbc")
        public String elsewhere(Supplier<String> work) {
            return work.get();
        }

        @Idempotent(name = "limited", key = "'k'", fingerprint = "1", store = "jdbc")
        public String limited(Supplier<String> work) {
            return work.get();
        }

        @Idempotent(name = "conditional", key = "'k'", fingerprint = "1", condition = "#first.get()", store = "jdbc")
        public String conditional(AtomicBoolean first) {
            if (first.getAndSet(false)) {
                throw new IllegalStateException("first try");
            }
            return "second try";
        }

        @Idempotent(name = "secrets", key = "'k'", store = "jdbc")
        public List<String> secrets() {
            return new ArrayList<>(List.of("secret"));
        }

        @Idempotent(name = "apart", key = "'k'", fingerprint = "1", store = "jdbc")
        @Transactional(propagation = Propagation.REQUIRES_NEW)
        public void apart(Runnable work) {
            work.run();
        }

        @Idempotent(name = "script", key = "'k'", store = "jdbc")
        @AtomicLua(source = "return redis.call('INCR', KEYS[1])", keys = "'n'")
        @Transactional
        public long script() {
            return 0;
        }
    }

    static class NoTransaction {
        @DistributedLock(key = "'k'")
        public void run() {}
    }

    static class LongLease {
        @DistributedLock(key = "'k'", leaseTime = "8d")
        public void run() {}
    }

    static class Undeclared {
        @Idempotent(name = "run", key = "'k'")
        public void run() {}
    }

    static class Shared {
        @DistributedLock(key = "'k'", type = LockType.READ)
        @Transactional
        public void read() {}

        @DistributedLock(key = "'p'", permits = "2")
        @Transactional
        public void permitted() {}
    }

    static class ReadOnly {
        @Idempotent(name = "run", key = "'k'", store = "jdbc")
        @Transactional(readOnly = true)
        public void run() {}
    }

    static class Suspending {
        @Idempotent(name = "run", key = "'k'", store = "jdbc")
        @Transactional(propagation = Propagation.NOT_SUPPORTED)
        public void run() {}
    }

    static class Misspelt {
        @Idempotent(name = "run", key = "'k'", store = "jbdc")
        public void run() {}
    }
}
