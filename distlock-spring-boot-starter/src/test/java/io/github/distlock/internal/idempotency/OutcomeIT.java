package io.github.distlock.internal.idempotency;

import static io.github.distlock.testing.Conditions.finish;
import static io.github.distlock.testing.Conditions.inThread;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.github.distlock.idempotency.Idempotent;
import io.github.distlock.idempotency.RequestInProgressException;
import io.github.distlock.idempotency.RequestMismatchException;
import io.github.distlock.idempotency.ResultUnavailableException;
import io.github.distlock.internal.Futures;
import io.github.distlock.internal.transaction.Transaction;
import io.github.distlock.internal.transaction.TransactionHook;
import io.github.distlock.lock.DistributedLock;
import io.github.distlock.lock.LockHandle;
import io.github.distlock.lock.LockLostException;
import io.github.distlock.lock.LockOptions;
import io.github.distlock.lock.OnBusy;
import io.github.distlock.testing.App;
import io.github.distlock.testing.Database;
import io.github.distlock.testing.OnRedis;
import java.io.IOException;
import java.lang.reflect.UndeclaredThrowableException;
import java.util.Iterator;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntSupplier;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.aspectj.lang.ProceedingJoinPoint;
import org.aspectj.lang.annotation.Around;
import org.aspectj.lang.annotation.Aspect;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.context.annotation.Bean;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.interceptor.TransactionAspectSupport;
import org.springframework.transaction.support.AbstractPlatformTransactionManager;
import org.springframework.transaction.support.DefaultTransactionStatus;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** Which transaction, and which lock, decides whether a result is kept. Each result is the number of its run. */
@SuppressWarnings("UnnecessaryLambda")
class OutcomeIT extends OnRedis {
    private static final Runnable NOTHING = () -> {};
    private static final Runnable DECLINE = () -> {
        throw new IllegalStateException("declined");
    };
    private static final Runnable ROLL_BACK =
            () -> TransactionAspectSupport.currentTransactionStatus().setRollbackOnly();

    private App app;
    private Service service;
    private Database.Counter rows;
    private TransactionTemplate caller;
    private TransactionTemplate nested;
    private TransactionTemplate apart;

    static class SecondDatabase {
        @Bean(defaultCandidate = false)
        DataSourceTransactionManager second() {
            return new DataSourceTransactionManager(new DriverManagerDataSource("jdbc:h2:mem:" + UUID.randomUUID()));
        }
    }

    /** Between ours and the transaction's, as retry libraries are. */
    @Aspect
    @Order(Ordered.LOWEST_PRECEDENCE - 1)
    static class RetryOnce {
        @Around("execution(* nesting(..))")
        public Object retry(ProceedingJoinPoint call) throws Throwable {
            try {
                return call.proceed();
            } catch (IllegalStateException first) {
                return call.proceed();
            }
        }
    }

    /** It has no synchronization and no database, as Kafka's manager. */
    @SuppressWarnings("serial")
    static class Broker extends AbstractPlatformTransactionManager {
        Broker() {
            setTransactionSynchronization(SYNCHRONIZATION_NEVER);
        }

        @Override
        protected Object doGetTransaction() {
            return new Object();
        }

        @Override
        protected void doBegin(Object transaction, TransactionDefinition definition) {}

        @Override
        protected void doCommit(DefaultTransactionStatus status) {}

        @Override
        protected void doRollback(DefaultTransactionStatus status) {}
    }

    static class Service {
        private final AtomicInteger runs = new AtomicInteger();

        @Idempotent(name = "work", key = "#id", fingerprint = "#id")
        public int bare(String id, Runnable work) {
            return run(work);
        }

        @Idempotent(name = "work", key = "#id", fingerprint = "#id")
        @Transactional("transactionManager")
        public int joining(String id, Runnable work) {
            return run(work);
        }

        @Idempotent(name = "work", key = "#id", fingerprint = "#id")
        @Transactional(transactionManager = "transactionManager", propagation = Propagation.NESTED)
        public int nesting(String id, Runnable work) {
            return run(work);
        }

        @Idempotent(name = "work", key = "#id", fingerprint = "#id")
        @Transactional(
                transactionManager = "transactionManager",
                propagation = Propagation.REQUIRES_NEW,
                readOnly = true)
        public int readingApart(String id, Runnable work) {
            return run(work);
        }

        @Idempotent(name = "work", key = "#id", fingerprint = "#id")
        @Transactional(transactionManager = "transactionManager", propagation = Propagation.NOT_SUPPORTED)
        public int suspending(String id, Runnable work) {
            return run(work);
        }

        @Idempotent(name = "work", key = "#id", fingerprint = "#id")
        @Transactional("second")
        public int onSecond(String id, Runnable work) {
            return run(work);
        }

        @Idempotent(name = "amount", key = "#id")
        public int amount(String id, int amount) {
            return run(NOTHING);
        }

        @Idempotent(name = "unstorable", key = "#id")
        public IntSupplier unstorable(String id) {
            return runs::get;
        }

        @Idempotent(name = "skip", key = "#id", fingerprint = "#id")
        @DistributedLock(key = "'account'", waitTime = "0s", onBusy = OnBusy.SKIP)
        public void skipping(String id, Runnable work) {
            run(work);
        }

        @Idempotent(name = "fallback", key = "#id")
        @DistributedLock(key = "'account'", waitTime = "0s", fallback = "busy")
        public String fallingBack(String id) {
            return "run " + run(NOTHING);
        }

        public String busy(String id) {
            return "busy, try again";
        }

        public int runs() {
            return runs.get();
        }

        private int run(Runnable work) {
            int run = runs.incrementAndGet();
            work.run();
            return run;
        }
    }

    @BeforeEach
    void start() {
        app = start(List.of());
        service = app.get(Service.class);
        rows = app.get(Database.Counter.class);
        caller = on("transactionManager", TransactionDefinition.PROPAGATION_REQUIRED);
        nested = on("transactionManager", TransactionDefinition.PROPAGATION_NESTED);
        apart = on("transactionManager", TransactionDefinition.PROPAGATION_REQUIRES_NEW);
    }

    @Test
    void aCallThatItsBusyLockTurnedAwayRunsWhenItComesAgain() {
        try (LockHandle taken = app.locks().acquire(LockOptions.key("account"))) {
            service.skipping("a", NOTHING);
            assertThat(service.fallingBack("a")).isEqualTo("busy, try again");
            assertThat(service.runs()).isZero();
        }
        for (int delivery = 0; delivery < 2; delivery++) {
            service.skipping("a", NOTHING);
            assertThat(service.fallingBack("a")).isEqualTo("run 2");
        }
        assertThat(service.runs()).isEqualTo(2);
    }

    @Test
    void aCallWhoseBodyMetAnotherMethodsBusyLockHasRun() {
        try (LockHandle taken = app.locks().acquire(LockOptions.key("account"))) {
            service.bare("a", () -> service.skipping("b", NOTHING));
        }
        assertThat(service.bare("a", NOTHING)).isEqualTo(1);
    }

    @ParameterizedTest
    @ValueSource(
            ints = {
                DataSourceTransactionManager.SYNCHRONIZATION_ALWAYS,
                DataSourceTransactionManager.SYNCHRONIZATION_NEVER
            })
    void aRollbackToASavepointUndoesOnlyTheCallsAfterIt(int synchronization) {
        ((DataSourceTransactionManager) caller.getTransactionManager()).setTransactionSynchronization(synchronization);
        caller.executeWithoutResult(outer -> {
            service.bare("before", rows::increment);
            rollBack(nested, () -> commit(nested, () -> service.joining("undone", rows::increment)));
            commit(nested, () -> service.joining("after", rows::increment));
            assertThat(redis.call("HGET", "distlock:idempotent:work:before", "state"))
                    .isEqualTo("running");
        });
        assertThat(rows.read()).isEqualTo(2);
        assertThat(Stream.of("before", "after", "undone").map(id -> service.joining(id, rows::increment)))
                .containsExactly(1, 3, 4);
        assertThat(rows.read()).isEqualTo(3);
    }

    @Test
    void aSavepointThatTheCallerSetsByHandCountsToo() {
        caller.executeWithoutResult(outer -> {
            service.bare("before", NOTHING);
            Object savepoint = outer.createSavepoint();
            service.bare("undone", NOTHING);
            outer.rollbackToSavepoint(savepoint);
        });
        assertThat(Stream.of("before", "undone").map(id -> service.bare(id, NOTHING)))
                .containsExactly(1, 3);
    }

    @Test
    void theMethodsOwnSavepointDecidesWithTheCallersTransaction() {
        commit(caller, () -> {
            service.nesting("undone", ROLL_BACK);
            service.nesting("kept", NOTHING);
            service.bare("all undone", () -> rollBack(nested, NOTHING));
            service.bare("partly kept", () -> {
                rollBack(nested, NOTHING);
                commit(nested, NOTHING);
            });
        });
        rollBack(caller, () -> service.bare("released", () -> commit(nested, NOTHING)));
        assertThat(Stream.of("kept", "partly kept", "undone", "released").map(id -> service.bare(id, NOTHING)))
                .containsExactly(2, 4, 6, 7);
        assertNeverRunAgain("all undone");
    }

    @Test
    void aSavepointThatOnlyReadsDecidesNothing() {
        TransactionTemplate lookup = on("transactionManager", TransactionDefinition.PROPAGATION_NESTED);
        lookup.setReadOnly(true);
        commit(caller, () -> service.bare("a", () -> rollBack(lookup, NOTHING)));
        assertThat(service.bare("a", NOTHING)).isEqualTo(1);
    }

    @Test
    void aNestedMethodThatSucceedsOnARetryIsKept() {
        App retrying = start(List.of(RetryOnce.class));
        Service retried = retrying.get(Service.class);
        Iterator<Runnable> tries = List.of(DECLINE, NOTHING).iterator();
        commit(
                retrying.get(TransactionTemplate.class),
                () -> retried.nesting("a", () -> tries.next().run()));
        assertThat(retried.bare("a", NOTHING)).isEqualTo(2);
    }

    @Test
    void aBodyThatRollsItsCallersTransactionBackKeepsNothing() {
        PlatformTransactionManager manager = caller.getTransactionManager();
        TransactionStatus open = manager.getTransaction(caller);
        service.bare("a", () -> manager.rollback(open));
        assertThat(service.bare("a", NOTHING)).isEqualTo(2);
    }

    @Test
    void aBrokersRollbackOnlyBringsTheMessageAgain() {
        PlatformTransactionManager broker = (PlatformTransactionManager)
                app.context().getAutowireCapableBeanFactory().initializeBean(new Broker(), "broker");
        rollBack(new TransactionTemplate(broker), () -> service.bare("a", NOTHING));
        rollBack(caller, () -> commit(new TransactionTemplate(broker), () -> service.bare("b", NOTHING)));
        assertThat(Stream.of("a", "b").map(id -> service.bare(id, NOTHING))).containsExactly(1, 3);
    }

    @Test
    void workThatCommittedByItselfOutlastsTheCallersRollback() {
        rollBack(caller, () -> {
            service.bare("a", () -> commit(apart, rows::increment));
            service.onSecond("b", NOTHING);
            service.bare("c", () -> commit(on("second", TransactionDefinition.PROPAGATION_REQUIRED), NOTHING));
            service.readingApart("d", NOTHING);
            service.suspending("e", NOTHING);
            assertThat(redis.call("HGET", "distlock:idempotent:work:b", "state"))
                    .isEqualTo("done");
        });

        assertThat(Stream.of("b", "d", "e").map(id -> service.bare(id, rows::increment)))
                .containsExactly(2, 4, 5);
        // These may also have written in the caller's transaction, so their results may not be true.
        assertNeverRunAgain("a", "c");
        assertThat(rows.read()).isEqualTo(1);
        app.awaitIdle();
    }

    @Test
    void aResultIsNotKeptIfTheMethodHasAskedForARollback() {
        service.joining("audited", () -> {
            commit(apart, rows::increment);
            ROLL_BACK.run();
        });
        commit(caller, () -> {
            service.bare("rolled back", () -> rollBack(apart, NOTHING));
            service.onSecond("second rolled back", ROLL_BACK);
        });
        service.bare("in part", () -> {
            commit(apart, NOTHING);
            rollBack(apart, NOTHING);
        });

        assertNeverRunAgain("in part", "rolled back");
        assertThat(Stream.of("audited", "second rolled back").map(id -> service.bare(id, NOTHING)))
                .containsExactly(5, 6);
    }

    @Test
    void aFailedAuditDoesNotFreeTheKeyOfWorkInTheCallersTransaction() {
        commit(
                caller,
                () -> service.bare("a", () -> {
                    rows.increment();
                    fails(() -> commit(apart, DECLINE));
                }));

        assertThat(service.bare("a", rows::increment)).isOne().isEqualTo(rows.read());
    }

    @Test
    void aCallThatThrowsAfterACommitNeverRunsAgain() {
        Runnable checked = () -> {
            throw Futures.rethrow(new IOException());
        };
        fails(() -> service.joining("checked", checked));
        fails(() -> service.bare("step", () -> {
            commit(caller, rows::increment);
            DECLINE.run();
        }));
        commit(caller, () -> fails(() -> service.bare("swallowed", DECLINE)));

        fails(() -> service.joining("elsewhere", () -> {
            commit(on("second", TransactionDefinition.PROPAGATION_REQUIRED), NOTHING);
            DECLINE.run();
        }));

        fails(() -> service.joining("elsewhere, then a deadlock", () -> {
            commit(on("second", TransactionDefinition.PROPAGATION_REQUIRED), NOTHING);
            rows.jdbc().execute("rollback");
            DECLINE.run();
        }));

        assertNeverRunAgain("checked", "step", "swallowed", "elsewhere", "elsewhere, then a deadlock");
    }

    @Test
    void aCallThatThrowsBeforeAnyCommitRunsAgain() {
        fails(() -> service.bare("bare", DECLINE));
        fails(() -> service.readingApart("reading", DECLINE));
        fails(() -> service.joining("audited", () -> {
            commit(apart, NOTHING);
            DECLINE.run();
        }));

        assertThat(Stream.of("bare", "reading", "audited").map(id -> service.bare(id, NOTHING)))
                .containsExactly(4, 5, 6);
    }

    @Test
    void aFailureThatIsLoggedAfterTheRollbackLeavesTheKeyFree() {
        fails(() -> service.bare(
                "a",
                () -> commit(caller, () -> {
                    TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                        @Override
                        public void afterCompletion(int status) {
                            commit(apart, NOTHING);
                        }
                    });
                    DECLINE.run();
                })));

        assertThat(service.bare("a", NOTHING)).isEqualTo(2);
    }

    @Test
    void aStepThatFollowsOneThatWasRefusedAtItsBeginIsWork() {
        TransactionHook refusing = new TransactionHook() {
            @Override
            public void afterBegin(Transaction transaction) {
                DECLINE.run();
            }
        };
        service.bare("a", () -> {
            fails(() -> refusing.during(() -> caller.execute(status -> 0)));
            commit(caller, NOTHING);
        });

        assertThat(service.bare("a", NOTHING)).isOne();
    }

    @Test
    void aStepThatFollowsOneThatRolledBackIsWork() {
        fails(() -> service.bare("a", () -> {
            fails(() -> commit(caller, DECLINE));
            commit(apart, NOTHING);
            DECLINE.run();
        }));

        assertNeverRunAgain("a");
    }

    @Test
    void aCallbackThatThrowsAfterTheCommitLeavesTheResult() {
        assertThatThrownBy(() -> service.joining(
                        "a",
                        () -> TransactionSynchronizationManager.registerSynchronization(
                                new TransactionSynchronization() {
                                    @Override
                                    public void afterCommit() {
                                        DECLINE.run();
                                    }
                                })))
                .hasMessage("declined");

        assertThat(service.joining("a", NOTHING)).isOne();
    }

    @Test
    void aRetryByOtherAdviceDoesNotRepeatWhatHasCommitted() {
        Service retried = start(List.of(RetryOnce.class)).get(Service.class);
        Runnable failsAfterItsCommit =
                () -> TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                    @Override
                    public void afterCommit() {
                        DECLINE.run();
                    }
                });

        assertThat(retried.nesting("a", failsAfterItsCommit)).isOne().isEqualTo(retried.runs());
    }

    @Test
    void aDatabasesCommitOutlastsTheBrokersTransactionAroundIt() {
        PlatformTransactionManager broker = (PlatformTransactionManager)
                app.context().getAutowireCapableBeanFactory().initializeBean(new Broker(), "broker");

        fails(() -> service.bare(
                "a",
                () -> commit(new TransactionTemplate(broker), () -> {
                    commit(caller, rows::increment);
                    DECLINE.run();
                })));

        assertNeverRunAgain("a");
    }

    @Test
    void aJoinedTransactionDecidesAlone() {
        TransactionTemplate second = on("second", TransactionDefinition.PROPAGATION_REQUIRED);
        rollBack(caller, () -> {
            service.joining("audited", () -> commit(apart, NOTHING));
            commit(second, () -> service.joining("inside another", NOTHING));
        });
        commit(caller, () -> {
            rollBack(second, () -> service.joining("kept", NOTHING));
            commit(second, () -> rollBack(nested, () -> service.onSecond("beside a savepoint", NOTHING)));
        });
        assertThat(Stream.of("kept", "beside a savepoint", "audited", "inside another")
                        .map(id -> service.bare(id, NOTHING)))
                .containsExactly(3, 4, 5, 6);
    }

    @Test
    void aDuplicateInTheSameTransactionGetsTheFirstResult() {
        List<String> batch = List.of("a", "b", "a");
        Supplier<List<Integer>> deliver = () ->
                batch.stream().map(id -> service.joining(id, rows::increment)).toList();
        rollBack(caller, () -> assertThat(deliver.get()).containsExactly(1, 2, 1));
        for (int delivery = 0; delivery < 2; delivery++) {
            commit(caller, () -> assertThat(deliver.get()).containsExactly(3, 4, 3));
        }
        assertThat(rows.read()).isEqualTo(2);
        app.awaitIdle();
    }

    @Test
    void aDuplicateInTheSameTransactionMustMatchAndNeedsNoStoredResult() {
        commit(caller, () -> {
            service.amount("a", 5);
            assertThatThrownBy(() -> service.amount("a", 6)).isInstanceOf(RequestMismatchException.class);
            assertThat(service.unstorable("a")).isSameAs(service.unstorable("a"));
        });
    }

    @Test
    void aResultThatMayStillBeUndoneGoesToNobodyOutsideItsTransaction() {
        commit(caller, () -> {
            service.joining("a", NOTHING);
            assertThatThrownBy(() -> commit(apart, () -> service.joining("a", NOTHING)))
                    .isInstanceOf(RequestInProgressException.class);
            assertThat(finish(inThread(() -> catchThrowable(() -> service.joining("a", NOTHING)))))
                    .isInstanceOf(RequestInProgressException.class);
        });
    }

    @Test
    void aRetryInTheSameTransactionRunsOnlyAfterAnUndo() {
        commit(caller, () -> {
            assertThatThrownBy(() -> service.nesting("a", DECLINE)).hasMessage("declined");
            assertThat(finish(inThread(() -> catchThrowable(() -> service.bare("a", NOTHING)))))
                    .isInstanceOf(RequestInProgressException.class);
            rollBack(nested, () -> assertThat(service.bare("a", NOTHING)).isEqualTo(2));
            assertThat(service.bare(
                            "a",
                            () -> assertThatThrownBy(() -> service.bare("a", NOTHING))
                                    .isInstanceOf(RequestInProgressException.class)))
                    .isEqualTo(3);
            assertThat(service.bare("a", NOTHING)).isEqualTo(3);
        });
        rollBack(caller, () -> {
            assertThatThrownBy(() -> service.bare("b", DECLINE)).hasMessage("declined");
            assertNeverRunAgain("b");
        });

        assertThat(Stream.of("a", "b").map(id -> service.bare(id, NOTHING))).containsExactly(3, 5);
        app.awaitIdle();
    }

    @Test
    void theCallersTransactionCannotCommitOnceTheKeysLockIsLost() {
        assertThatThrownBy(() -> commit(caller, () -> {
                    service.joining("a", rows::increment);
                    redis.call("FLUSHALL");
                }))
                .isInstanceOf(LockLostException.class);
        assertThat(rows.read()).isZero();
    }

    List<String> settings() {
        return List.of(App.NO_DATA_LOSS);
    }

    private App start(List<?> parts) {
        return app(settings(), Database.class, SecondDatabase.class, Service.class, parts);
    }

    private void assertNeverRunAgain(String... ids) {
        int before = service.runs();
        for (String id : ids) {
            assertThatThrownBy(() -> service.bare(id, NOTHING), id).isInstanceOf(ResultUnavailableException.class);
        }
        assertThat(service.runs()).isEqualTo(before);
    }

    private TransactionTemplate on(String manager, int propagation) {
        TransactionTemplate template =
                new TransactionTemplate(app.context().getBean(manager, PlatformTransactionManager.class));
        template.setPropagationBehavior(propagation);
        return template;
    }

    private static void fails(ThrowingCallable call) {
        assertThatThrownBy(call)
                .isInstanceOfAny(IllegalStateException.class, IOException.class, UndeclaredThrowableException.class);
    }

    private static void commit(TransactionTemplate transaction, Runnable work) {
        transaction.executeWithoutResult(status -> work.run());
    }

    private static void rollBack(TransactionTemplate transaction, Runnable work) {
        transaction.executeWithoutResult(status -> {
            work.run();
            status.setRollbackOnly();
        });
    }
}
