package io.github.distlock.internal.jdbc;

import static io.github.distlock.testing.Conditions.finish;
import static io.github.distlock.testing.Conditions.inThread;
import static io.github.distlock.testing.Conditions.inThreads;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.baomidou.dynamic.datasource.DynamicRoutingDataSource;
import com.baomidou.dynamic.datasource.annotation.DSTransactional;
import com.baomidou.dynamic.datasource.aop.DynamicDataSourceAnnotationAdvisor;
import com.baomidou.dynamic.datasource.aop.DynamicLocalTransactionInterceptor;
import com.baomidou.dynamic.datasource.toolkit.DynamicDataSourceContextHolder;
import com.baomidou.dynamic.datasource.tx.TransactionContext;
import io.github.distlock.lock.LockLostException;
import io.github.distlock.lock.LockOptions;
import io.github.distlock.lock.StaleSnapshotException;
import io.github.distlock.stock.DeductResult;
import io.github.distlock.stock.StockOptions;
import io.github.distlock.stock.StockOrder;
import io.github.distlock.stock.StockTemplate;
import io.github.distlock.testing.App;
import io.github.distlock.testing.RedisProcess;
import io.github.distlock.testing.SqlServer;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.apache.ibatis.annotations.Select;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.mybatis.spring.SqlSessionFactoryBean;
import org.mybatis.spring.SqlSessionTemplate;
import org.springframework.aop.Advisor;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.test.context.ContextConfiguration;
import org.springframework.test.context.DynamicPropertyRegistry;
import org.springframework.test.context.DynamicPropertySource;
import org.springframework.test.context.TestContextManager;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionTemplate;

/** Callers whose transactions and caches come from MyBatis, dynamic-datasource or Spring's test support. */
abstract class FrameworkContract extends OnBank {
    FrameworkContract(RedisProcess redis, SqlServer database) {
        super(redis, database, false);
    }

    interface Accounts {
        @Select("select balance from account")
        long balance();
    }

    @ParameterizedTest
    @ValueSource(ints = {TransactionDefinition.PROPAGATION_REQUIRED, TransactionDefinition.PROPAGATION_SUPPORTS})
    void myBatisReadsAgainWhatItReadBeforeTheLock(int propagation) throws Exception {
        SqlSessionFactoryBean factory = new SqlSessionFactoryBean();
        factory.setDataSource(one.pool);
        factory.getObject().getConfiguration().addMapper(Accounts.class);
        Accounts accounts = new SqlSessionTemplate(factory.getObject()).getMapper(Accounts.class);
        TransactionTemplate caller = one.transaction();
        caller.setPropagationBehavior(propagation);
        caller.setIsolationLevel(TransactionDefinition.ISOLATION_READ_COMMITTED);

        long seen = caller.execute(status -> {
            accounts.balance();
            finish(inThread(() -> other.teller.fenced("k", () -> other.ledger.add(10))));
            return one.teller.withNoTransaction("k", accounts::balance);
        });

        assertThat(seen).isEqualTo(10);
    }

    @Test
    void aTransactionalTestCanCallALockedMethod() throws Exception {
        TestContextManager spring = new TestContextManager(RolledBack.class);
        RolledBack test = new RolledBack();
        Method method = RolledBack.class.getMethod("test");
        RolledBack.settings = Map.of("redis.address", redis.address(), "bank.url", database.url());
        spring.prepareTestInstance(test);

        spring.beforeTestMethod(test, method);
        test.ledger.balance();
        test.teller.fenced("k", () -> test.ledger.add(1));
        assertThat(test.teller.fenced("k", () -> test.ledger.add(1))).isEqualTo(2);
        spring.afterTestMethod(test, method, null);
        spring.afterTestClass();

        assertThat(balance()).isZero();
    }

    @Test
    void aTransactionOfAManagerThatIsNoBeanIsFencedWhenALockIsTakenInIt() {
        Paused<Long> first = pauseInCommit(one, () -> one.teller.fenced("k", () -> one.ledger.add(1)));
        Future<Long> second = inThread(() -> new TransactionTemplate(new JdbcTransactionManager(other.pool))
                .execute(status -> other.teller.withNoTransaction("k", () -> other.ledger.add(10))));
        database.awaitWaiting(1);
        first.commit();

        assertThat(finish(second)).isEqualTo(11);
    }

    @Test
    void sixtyAdditionsInsideDynamicTransactionsAddSixty() {
        try (Dynamic dynamic = new Dynamic()) {
            inThreads(4, thread -> {
                for (int i = 0; i < 15; i++) {
                    dynamic.inTransaction(() -> dynamic.locked(() -> dynamic.ledger.add(1)));
                }
            });
        }

        assertThat(balance()).isEqualTo(60);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aDynamicTransactionWhoseLockIsLostRollsBackEveryDatabase(boolean lockIsInside) {
        try (Dynamic dynamic = new Dynamic()) {
            AtomicInteger outcome = new AtomicInteger(-1);
            Supplier<Object> work = () -> {
                TransactionContext.registerSynchronization(new TransactionSynchronization() {
                    @Override
                    public void afterCompletion(int status) {
                        outcome.set(status);
                    }
                });
                dynamic.ledger.add(1);
                return dynamic.onSecond(() -> dynamic.ledger.add(1));
            };

            assertThatThrownBy(() -> assertThat(
                                    lockIsInside
                                            ? dynamic.inTransaction(
                                                    () -> List.of(dynamic.locked(work), redis.call("FLUSHALL")))
                                            : dynamic.locked(() -> dynamic.inTransaction(
                                                    () -> List.of(work.get(), redis.call("FLUSHALL")))))
                            .isNull())
                    .isInstanceOf(LockLostException.class);

            assertThat(outcome).hasValue(TransactionSynchronization.STATUS_ROLLED_BACK);
            assertThat(TransactionContext.getXID()).isNull();
            assertThat(dynamic.ledger.balance() + dynamic.onSecond(dynamic.ledger::balance))
                    .isZero();
            dynamic.inTransaction(() -> dynamic.locked(work));
            assertThat(dynamic.second.jdbc().queryForList("select id from distlock_fence"))
                    .hasSize(1);
        }
    }

    @Test
    void aDynamicTransactionUnderTheLockWaitsForAPausedHolder() {
        try (Dynamic dynamic = new Dynamic()) {
            Paused<Long> first = pauseInCommit(one, () -> one.teller.fenced("k", () -> one.ledger.add(1)));
            Future<Long> second =
                    inThread(() -> dynamic.locked(() -> dynamic.inTransaction(() -> dynamic.ledger.add(10))));
            database.awaitWaiting(1);
            first.commit();

            assertThat(finish(second)).isEqualTo(11);
        }
    }

    @Test
    void aDynamicTransactionMayHaveOneOfSpringsInsideIt(CapturedOutput log) {
        try (Dynamic dynamic = new Dynamic()) {
            TransactionTemplate springs = new TransactionTemplate(dynamic.app.get(PlatformTransactionManager.class));
            Supplier<Long> add = () -> dynamic.locked(() -> springs.execute(status -> dynamic.ledger.add(1)));

            dynamic.inTransaction(add);
            assertThatThrownBy(() -> dynamic.inTransaction(() -> {
                        assertThat(add.get()).isEqualTo(2);
                        throw new IllegalStateException("undone");
                    }))
                    .hasMessage("undone");
        }

        assertThat(balance()).isOne();
        assertThat(log).doesNotContain("could not be raised");
    }

    @Test
    void aDynamicTransactionThatHasReadLosesNoUpdate() {
        try (Dynamic dynamic = new Dynamic()) {
            Throwable refusal = catchThrowable(() -> dynamic.inTransaction(() -> {
                dynamic.ledger.balance();
                finish(inThread(() -> other.teller.fenced("k", () -> other.ledger.add(10))));
                return dynamic.locked(() -> dynamic.ledger.add(1));
            }));

            boolean keepsSnapshot = database.url().contains(":mariadb:");
            assertThat(refusal instanceof StaleSnapshotException).isEqualTo(keepsSnapshot);
            assertThat(balance()).isEqualTo(keepsSnapshot ? 10 : 11);
        }
    }

    @Test
    void aSaleFollowsADynamicTransaction() {
        try (Dynamic dynamic = new Dynamic()) {
            StockTemplate stock = dynamic.app.stock();
            StockOrder order = StockOrder.of(UUID.randomUUID().toString(), "o", 1);
            stock.create(order.item(), 1, StockOptions.segments(1));

            assertThatThrownBy(() -> dynamic.inTransaction(() -> {
                        dynamic.onSecond(dynamic.ledger::balance);
                        throw new IllegalStateException(stock.deduct(order).name());
                    }))
                    .hasMessage("DEDUCTED");

            assertThat(dynamic.inTransaction(() -> stock.deduct(order))).isEqualTo(DeductResult.DEDUCTED);
            assertThat(stock.remaining(order.item())).isZero();
        }
    }

    @Test
    void aDynamicTransactionThatCannotBeFollowedIsRefused() {
        TransactionContext.bind("unknown");
        try {
            assertThatThrownBy(() -> one.teller.withNoTransaction("k", () -> 0))
                    .hasMessageContaining("cannot follow this @DSTransactional");
        } finally {
            TransactionContext.remove();
        }
    }

    private final class Dynamic implements AutoCloseable {
        final SqlServer second = SqlServer.h2();
        final App app;
        final Bank.Ledger ledger;

        Dynamic() {
            second.jdbc().execute("create table account as select 1 as id, 0 as balance");
            Map<String, DataSource> targets =
                    Map.of("master", other.pool, "second", second.jdbc().getDataSource());
            app = new App(
                    redis,
                    App.bean(DynamicRoutingDataSource.class, new DynamicRoutingDataSource(List.of(() -> targets)) {
                        @Override
                        public void destroy() {}
                    }),
                    App.bean(
                            Advisor.class,
                            new DynamicDataSourceAnnotationAdvisor(
                                    new DynamicLocalTransactionInterceptor(true), DSTransactional.class)),
                    (App.Setup) context -> context.registerBean(
                            JdbcTransactionManager.class,
                            () -> new JdbcTransactionManager(context.getBean(DataSource.class))),
                    "distlock.lua.timeout=60s",
                    Caller.class);
            ledger = Bank.ledgerIn(app.get(DataSource.class));
        }

        <T> T inTransaction(Supplier<T> work) {
            return app.get(Caller.class).run(work);
        }

        <T> T locked(Supplier<T> work) {
            return app.locks().execute(LockOptions.key("k").waitTime(ofSeconds(60)), lock -> work.get());
        }

        <T> T onSecond(Supplier<T> work) {
            DynamicDataSourceContextHolder.push("second");
            try {
                return work.get();
            } finally {
                DynamicDataSourceContextHolder.poll();
            }
        }

        @Override
        public void close() {
            app.close();
            second.close();
        }
    }

    static class Caller {
        @DSTransactional(rollbackFor = {IllegalStateException.class, StaleSnapshotException.class})
        public <T> T run(Supplier<T> work) {
            return work.get();
        }
    }

    @ContextConfiguration(classes = {Bank.class, Bank.OnJdbc.class, Teller.class, App.Automatic.class})
    @DirtiesContext
    @Transactional
    static class RolledBack {
        static volatile Map<String, String> settings;

        @Autowired
        Teller teller;

        @Autowired
        Bank.Ledger ledger;

        @DynamicPropertySource
        static void settings(DynamicPropertyRegistry registry) {
            settings.forEach((name, value) -> registry.add(name, () -> value));
        }

        public void test() {}
    }
}
