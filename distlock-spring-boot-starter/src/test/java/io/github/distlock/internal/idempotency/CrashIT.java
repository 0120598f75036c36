package io.github.distlock.internal.idempotency;

import static io.github.distlock.testing.Conditions.eventually;
import static io.github.distlock.testing.Conditions.finish;
import static io.github.distlock.testing.Conditions.inThread;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.distlock.idempotency.IdempotencyOptions;
import io.github.distlock.idempotency.IdempotencyTemplate;
import io.github.distlock.idempotency.Idempotent;
import io.github.distlock.idempotency.RequestInProgressException;
import io.github.distlock.idempotency.RequestMismatchException;
import io.github.distlock.idempotency.ResultUnavailableException;
import io.github.distlock.lock.LockLostException;
import io.github.distlock.testing.App;
import io.github.distlock.testing.Database;
import io.github.distlock.testing.OnRedis;
import io.github.distlock.testing.Pool;
import io.github.distlock.testing.Relay;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.IntSupplier;
import javax.sql.DataSource;
import org.aspectj.lang.ProceedingJoinPoint;
import org.aspectj.lang.annotation.Around;
import org.aspectj.lang.annotation.Aspect;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** An instance dies or loses its lock around a commit that no row goes with, and another gets the repeat. */
class CrashIT extends OnRedis {
    private static final String RECORD = "distlock:idempotent:pay:p";

    private App one;
    private App other;
    private Service first;
    private Service repeat;
    private Pool second;
    private Wallet wallet;

    static class Service {
        @Idempotent(name = "pay", key = "'p'", fingerprint = "#amount")
        @Transactional
        public int declared(int amount, IntSupplier work) {
            return work.getAsInt();
        }

        @Idempotent(name = "pay", key = "'p'", fingerprint = "#amount")
        public int bare(int amount, IntSupplier work) {
            return work.getAsInt();
        }
    }

    /** Between ours and the transaction's, as a circuit breaker is. */
    @Aspect
    @Order(Ordered.LOWEST_PRECEDENCE - 1)
    static class Fallback {
        @Around("execution(* bare(..))")
        public Object guard(ProceedingJoinPoint call) throws Throwable {
            try {
                return call.proceed();
            } catch (RuntimeException e) {
                return -1;
            }
        }
    }

    /** It has a database of its own. */
    record Wallet(TransactionTemplate transaction, Database.Counter payments) {
        int pay() {
            return transaction.execute(status -> payments.increment());
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"auto", "redis"})
    void aCommitOnAnotherDatabaseIsNotRepeatedUntilTheKeyIsForgotten(String store) {
        start(store);
        assertDies(() -> first.declared(100, () -> {
            wallet.pay();
            return dieAndThen(() -> {
                for (int round = 0; round < 2; round++) {
                    assertRefused(() -> repeat.declared(100, wallet::pay));
                    assertThatThrownBy(() -> repeat.declared(5, wallet::pay))
                            .isInstanceOf(RequestMismatchException.class);
                }
                assertThat(other.get(IdempotencyTemplate.class).forget(IdempotencyOptions.of("pay", "p")))
                        .isTrue();
                assertThat(repeat.declared(100, wallet::pay)).isEqualTo(2);
            });
        }));
    }

    @ParameterizedTest
    @ValueSource(strings = {"auto", "redis"})
    void aCommitBesideTheCallersTransactionIsNotRepeated(String store) {
        start(store);
        TransactionTemplate caller = one.get(TransactionTemplate.class);
        TransactionTemplate apart = new TransactionTemplate(caller.getTransactionManager());
        apart.setPropagationBehavior(TransactionDefinition.PROPAGATION_REQUIRES_NEW);

        assertDies(() -> caller.execute(status -> first.bare(100, () -> {
            apart.execute(inner -> one.get(Database.Counter.class).increment());
            return dieAndThen(() -> assertRefused(() -> repeat.bare(100, wallet::pay)));
        })));
    }

    @Test
    void inRedisAloneTheMethodsOwnCommitIsNotRepeated() {
        start("redis");
        assertDies(() -> first.declared(
                100, () -> dieAfterCommit(() -> assertRefused(() -> repeat.declared(100, wallet::pay)))));
    }

    @Test
    void inRedisAloneTheCallersCommitIsNotRepeated() {
        start("redis");
        assertDies(() -> one.get(TransactionTemplate.class)
                .execute(status -> first.bare(
                        100, () -> dieAfterCommit(() -> assertRefused(() -> repeat.bare(100, wallet::pay))))));
    }

    @Test
    void aRepeatGetsTheResultIfTheRowHasCommittedToo() {
        start("auto");
        assertDies(() -> first.declared(
                100,
                () -> wallet.pay()
                        + dieAfterCommit(() ->
                                assertThat(repeat.declared(100, wallet::pay)).isOne())));

        assertThat(repeat.declared(100, wallet::pay))
                .isOne()
                .isEqualTo(wallet.payments().read());
    }

    @ParameterizedTest
    @ValueSource(strings = {"auto", "redis"})
    void aCallThatDiesAfterAnAuditAndBeforeItsCommitRunsAgain(String store) {
        start(store);
        TransactionTemplate apart =
                new TransactionTemplate(one.get(TransactionTemplate.class).getTransactionManager());
        apart.setPropagationBehavior(TransactionDefinition.PROPAGATION_REQUIRES_NEW);

        assertDies(() -> first.declared(100, () -> {
            apart.execute(audit -> one.get(Database.Counter.class).increment());
            return dieAndThen(
                    () -> assertThat(repeat.declared(100, wallet::pay)).isOne());
        }));
    }

    @Test
    void aCommitOnAnotherDatabaseThatIsNotAnsweredIsNotRepeated() {
        start("auto");
        second.loseNextCommitsReply();
        assertThatThrownBy(() -> first.declared(100, wallet::pay)).hasRootCauseMessage("The connection was reset");

        assertRefused(() -> repeat.declared(100, wallet::pay));
        forgetWhenIdle(other);
        assertRefused(() -> repeat.declared(100, wallet::pay));
        assertThat(wallet.payments().read()).isOne();
    }

    @Test
    void aFallbackForTheRefusalDoesNotBecomeTheResult() {
        start("redis");
        Service guarded = app("distlock.idempotency.store=redis", Service.class, Fallback.class)
                .get(Service.class);

        assertDies(() -> first.bare(
                100,
                () -> wallet.pay()
                        + dieAndThen(() -> {
                            assertThat(guarded.bare(100, wallet::pay)).isEqualTo(-1);
                            assertRefused(() -> repeat.bare(100, wallet::pay));
                        })));
    }

    @Test
    void aDuplicateOfACallThatIsAliveFindsItRunning() {
        start("auto");
        first.declared(100, () -> {
            int paid = wallet.pay();
            finish(inThread(() -> assertThatThrownBy(() -> repeat.declared(100, wallet::pay))
                    .isInstanceOf(RequestInProgressException.class)));
            return paid;
        });

        assertThat(repeat.declared(100, wallet::pay)).isOne();
    }

    @Test
    void aCommitThatItsCheckHasRefusedLeavesTheKeyFree() {
        start("redis");
        assertThatThrownBy(() -> first.declared(100, this::endLease)).isInstanceOf(LockLostException.class);

        assertThat(repeat.declared(100, wallet::pay)).isOne();
    }

    @Test
    void aDuplicateIsRefusedOnlyUntilACallThatLostItsLockHasRolledBack() {
        start("redis");
        loseLockAndRollBack(first, this::assertInDoubt);

        assertThat(repeat.declared(100, wallet::pay)).isOne();
    }

    @Test
    void aDuplicateIsRefusedOnlyUntilACallThatLostItsLockHasCommitted() {
        start("redis");
        second.beforeNextCommit(() -> {
            endLease();
            finish(inThread(Executors.callable(this::assertInDoubt)));
        });

        assertThat(first.bare(100, wallet::pay)).isOne();
        assertThat(repeat.bare(100, wallet::pay))
                .isOne()
                .isEqualTo(wallet.payments().read());
    }

    @Test
    void aMarkThatCannotBeTakenBackAtOnceGoesWhenRedisAnswersAgain() {
        start("redis");
        Relay wire = relay();
        Service far = app(wire, "distlock.idempotency.store=redis", Database.class, Service.class)
                .get(Service.class);

        loseLockAndRollBack(far, () -> wire.loseRequests(request -> request.contains(RECORD)));
        assertInDoubt();
        wire.heal();

        eventually(() -> assertThat(repeat.declared(100, wallet::pay)).isOne());
    }

    private void start(String store) {
        second = closing(new Pool("jdbc:h2:mem:" + UUID.randomUUID() + ";DB_CLOSE_DELAY=-1", 2, true));
        wallet = new Wallet(new TransactionTemplate(new JdbcTransactionManager(second)), Database.counterIn(second));
        List<Object> parts = List.of(
                "database=" + UUID.randomUUID(),
                "distlock.idempotency.store=" + store,
                Database.class,
                Service.class,
                App.bean(Wallet.class, wallet));
        one = app(parts);
        other = app(parts);
        first = one.get(Service.class);
        repeat = other.get(Service.class);
    }

    /** The database rolls back and the lease ends. The first instance does nothing until the steps have run on the other. */
    private int dieAndThen(Runnable steps) {
        new JdbcTemplate(one.get(DataSource.class)).execute("rollback");
        endLease();
        finish(inThread(Executors.callable(steps)));
        throw new IllegalStateException("died");
    }

    private int dieAfterCommit(Runnable steps) {
        TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
            @Override
            public void afterCommit() {
                dieAndThen(steps);
            }
        });
        return 0;
    }

    /** The steps run after the commit check has refused the commit, and before the call takes its mark back. */
    private void loseLockAndRollBack(Service service, Runnable steps) {
        AtomicReference<Future<?>> ran = new AtomicReference<>();
        TransactionSynchronization atTheEnd = new TransactionSynchronization() {
            @Override
            public void afterCompletion(int status) {
                eventually(() -> assertThat(redis.call("HGET", RECORD, "state")).isEqualTo("committing"));
                ran.set(inThread(Executors.callable(steps)));
                finish(ran.get());
            }
        };
        assertThatThrownBy(() -> service.declared(100, () -> {
                    TransactionSynchronizationManager.registerSynchronization(atTheEnd);
                    return endLease();
                }))
                .isInstanceOf(LockLostException.class);
        // Spring only logs what a callback throws.
        finish(ran.get());
    }

    private void assertInDoubt() {
        assertThatThrownBy(() -> repeat.declared(100, wallet::pay))
                .isInstanceOf(ResultUnavailableException.class)
                .hasMessageContaining("may have completed, since an earlier call lost its lock");
    }

    private int endLease() {
        redis.keys("lock:idempotent:*").forEach(key -> redis.call("DEL", key));
        return 0;
    }

    private static void assertDies(ThrowingCallable call) {
        assertThatThrownBy(call).hasMessage("died");
    }

    private static void assertRefused(ThrowingCallable call) {
        assertThatThrownBy(call).isInstanceOf(ResultUnavailableException.class);
    }
}
