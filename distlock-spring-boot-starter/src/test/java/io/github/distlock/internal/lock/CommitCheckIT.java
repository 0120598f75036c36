package io.github.distlock.internal.lock;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.distlock.lock.DistributedLock;
import io.github.distlock.lock.LockLostException;
import io.github.distlock.lock.LockOptions;
import io.github.distlock.testing.App;
import io.github.distlock.testing.Database;
import io.github.distlock.testing.Locked;
import io.github.distlock.testing.OnRedis;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.LazyInitializationBeanFactoryPostProcessor;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.annotation.EnableAspectJAutoProxy;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.event.TransactionPhase;
import org.springframework.transaction.event.TransactionalEventListener;
import org.springframework.transaction.support.AbstractPlatformTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

/** Each way that Spring commits an imperative transaction. */
class CommitCheckIT extends OnRedis {
    private App app;
    private Locked locked;
    private Database.Counter counter;
    private TransactionTemplate outer;

    private void start(Object... parts) {
        app = app(Locked.class, Listeners.class, List.of(parts));
        locked = app.get(Locked.class);
        counter = app.get(Database.Counter.class);
        outer = app.get(TransactionTemplate.class);
    }

    @Test
    void rollsBackWhenTheLockIsLostInABeforeCommitListener() {
        start(Database.class);
        assertRollsBack(() -> locked.transact(() -> {
            counter.increment();
            app.context().publishEvent(new BeforeCommit(this::lose));
        }));
    }

    @Test
    void checksAndKeepsALockThatABeforeCommitListenerTakes() {
        start(Database.class);
        assertRollsBack(() -> outer.executeWithoutResult(status -> {
            app.context().publishEvent(new BeforeCommit(() -> locked.run(counter::increment)));
            app.context().publishEvent(new BeforeCommit(this::lose));
        }));
    }

    @Test
    void anAfterCommitListenerFindsTheLockFreeAndKeepsNoneItself() {
        start(Database.class);
        List<List<String>> seen = new ArrayList<>();
        outer.executeWithoutResult(status -> {
            locked.run(counter::increment);
            app.context().publishEvent(new AfterCommit(() -> {
                seen.add(redis.keys("lock:*"));
                locked.run(() -> seen.add(redis.keys("lock:*")));
                seen.add(redis.keys("lock:*"));
            }));
        });
        assertThat(seen).containsExactly(List.of(), List.of("lock:k"), List.of());
    }

    @Test
    void aManagerWithNoSynchronizationChecksAndKeepsTheLock() {
        start(Database.class);
        app.get(AbstractPlatformTransactionManager.class)
                .setTransactionSynchronization(AbstractPlatformTransactionManager.SYNCHRONIZATION_NEVER);
        assertRollsBack(() -> locked.transact(this::writeAndLose));
        assertChecksAndKeeps(outer);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aParentContextsManagerChecks(boolean lazy) {
        AnnotationConfigApplicationContext parent = closing(new AnnotationConfigApplicationContext());
        if (lazy) {
            parent.addBeanFactoryPostProcessor(new LazyInitializationBeanFactoryPostProcessor());
        }
        parent.register(Database.class);
        parent.refresh();
        start((App.Setup) context -> context.setParent(parent), Proxies.class);
        assertRollsBack(() -> locked.transact(this::writeAndLose));
    }

    @Test
    void aChildContextsManagerChecks() {
        AnnotationConfigApplicationContext child = new AnnotationConfigApplicationContext();
        child.setParent(app().context());
        child.register(Database.class, Proxies.class, Locked.class);
        closing(child).refresh();
        counter = child.getBean(Database.Counter.class);
        assertRollsBack(() -> child.getBean(Locked.class).transact(this::writeAndLose));
    }

    @Test
    void aManagerThatOnlyATemplateBeanKnowsChecks() {
        DriverManagerDataSource source = new DriverManagerDataSource("jdbc:h2:mem:template;DB_CLOSE_DELAY=-1");
        TransactionTemplate template = new TransactionTemplate(new DataSourceTransactionManager(source));
        start(
                App.bean(TransactionTemplate.class, template),
                App.bean(Database.Counter.class, Database.counterIn(source)));
        assertRollsBack(() -> locked.run(() -> template.executeWithoutResult(status -> writeAndLose())));
    }

    @Test
    void aManagerThatNoBeanKnowsChecksAndKeepsALockTakenInsideIt() {
        start(Database.class);
        assertChecksAndKeeps(new TransactionTemplate(
                new DataSourceTransactionManager(counter.jdbc().getDataSource())));
    }

    @Test
    void aLockOutlastsASecondManagersTransactionInsideTheFirst() {
        DataSourceTransactionManager second =
                new DataSourceTransactionManager(new DriverManagerDataSource("jdbc:h2:mem:"));
        start(Database.class, (App.Setup) context -> context.registerBean(
                "second", DataSourceTransactionManager.class, () -> second, bean -> bean.setAutowireCandidate(false)));
        assertRollsBack(() -> outer.executeWithoutResult(first -> {
            new TransactionTemplate(second).executeWithoutResult(inner -> locked.run(counter::increment));
            lose();
        }));
    }

    @ParameterizedTest
    @ValueSource(
            ints = {TransactionDefinition.PROPAGATION_REQUIRES_NEW, TransactionDefinition.PROPAGATION_NOT_SUPPORTED})
    void aSuspendedTransactionKeepsNoLockTakenMeanwhile(int propagation) {
        start(Database.class);
        outer.executeWithoutResult(suspended -> {
            inner(propagation).executeWithoutResult(status -> locked.run(counter::increment));
            assertThat(redis.keys("lock:*")).isEmpty();
        });
        assertThat(counter.read()).isOne();
    }

    @Test
    void aLockTakenAfterASavepointLastsUntilTheRealCommit() {
        start(Database.class);
        assertRollsBack(() -> outer.executeWithoutResult(status -> {
            inner(TransactionDefinition.PROPAGATION_NESTED)
                    .executeWithoutResult(nested -> locked.run(counter::increment));
            lose();
        }));
    }

    @Test
    void theCommitAfterACheckedExceptionIsChecked() {
        start(Database.class, Throwing.class);
        assertThatThrownBy(() -> app.get(Throwing.class).run(this::writeAndLose))
                .isInstanceOf(LockLostException.class);
        assertThat(counter.read()).isZero();
    }

    @Test
    void aCommitAsksOnceHoweverOftenItsLockWasEntered() {
        start(Database.class, "distlock.lock.watchdog-timeout=1h");
        locked.transact(() -> {});
        long before = redis.calls("evalsha");
        locked.transact(() -> locked.transact(() -> locked.run(counter::increment)));
        assertThat(redis.calls("evalsha") - before).as("grant, check, release").isEqualTo(3);
        outer.execute(status -> counter.increment());
        assertThat(redis.calls("evalsha") - before).as("with no lock").isEqualTo(3);
    }

    @Test
    void aLockInsideASupportsScopeWarnsOnce(CapturedOutput log) {
        start(Database.class);
        locked.run(() -> {});
        assertThat(log).doesNotContain("may be stale");
        inner(TransactionDefinition.PROPAGATION_SUPPORTS).executeWithoutResult(status -> {
            locked.run(() -> {});
            locked.run(() -> {});
            assertThat(app.locks().tryAcquire(LockOptions.key("k"))).isPresent();
        });
        assertThat(log.getAll())
                .containsOnlyOnce("Locked.run took a lock inside")
                .contains("SUPPORTS", "may be stale");
    }

    private void assertChecksAndKeeps(TransactionTemplate caller) {
        assertRollsBack(() -> caller.executeWithoutResult(status -> {
            locked.run(counter::increment);
            lose();
        }));
        caller.executeWithoutResult(status -> {
            locked.run(counter::increment);
            assertThat(redis.keys("lock:*")).containsExactly("lock:k");
        });
        assertThat(redis.keys("lock:*")).isEmpty();
        assertThat(counter.read()).isOne();
    }

    private void assertRollsBack(Runnable call) {
        assertThatThrownBy(call::run).isInstanceOf(LockLostException.class);
        assertThat(counter.read()).isZero();
    }

    private TransactionTemplate inner(int propagation) {
        TransactionTemplate inner = new TransactionTemplate(outer.getTransactionManager());
        inner.setPropagationBehavior(propagation);
        return inner;
    }

    private void writeAndLose() {
        counter.increment();
        lose();
    }

    private void lose() {
        assertThat(redis.call("DEL", "lock:k")).as("the lock was still held").isEqualTo(1L);
    }

    record BeforeCommit(Runnable step) {}

    record AfterCommit(Runnable step) {}

    static class Listeners {
        @TransactionalEventListener(phase = TransactionPhase.BEFORE_COMMIT)
        void before(BeforeCommit event) {
            event.step().run();
        }

        @TransactionalEventListener
        void after(AfterCommit event) {
            event.step().run();
        }
    }

    @EnableAspectJAutoProxy
    @EnableTransactionManagement(proxyTargetClass = true)
    static class Proxies {}

    static class Throwing {
        @DistributedLock(key = "'k'")
        @Transactional
        public void run(Runnable work) throws IOException {
            work.run();
            throw new IOException();
        }
    }
}
