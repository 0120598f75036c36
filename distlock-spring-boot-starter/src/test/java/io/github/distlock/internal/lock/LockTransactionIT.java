package io.github.distlock.internal.lock;

import static io.github.distlock.testing.Conditions.eventually;
import static io.github.distlock.testing.Conditions.finish;
import static io.github.distlock.testing.Conditions.inThread;
import static io.github.distlock.testing.Conditions.inThreads;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.distlock.internal.Attributes;
import io.github.distlock.internal.lock.caller.LockedCall;
import io.github.distlock.internal.lock.commit.KeptLocks;
import io.github.distlock.internal.lock.engine.DefaultLockHandle;
import io.github.distlock.internal.lock.engine.LockEngine;
import io.github.distlock.internal.lock.store.LockRequest;
import io.github.distlock.lock.DistributedLock;
import io.github.distlock.lock.LockContext;
import io.github.distlock.lock.LockHandle;
import io.github.distlock.lock.LockLostException;
import io.github.distlock.lock.LockOptions;
import io.github.distlock.testing.App;
import io.github.distlock.testing.Database;
import io.github.distlock.testing.OnRedis;
import io.github.distlock.testing.Relay;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.LongToIntFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import javax.sql.DataSource;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionOperations;
import org.springframework.transaction.support.TransactionTemplate;
import org.springframework.util.StringUtils;

class LockTransactionIT extends OnRedis {
    private App app;
    private Account account;
    private Database.Counter counter;
    private TransactionTemplate outer;
    private String database;

    @BeforeEach
    void start() {
        database = "database=" + UUID.randomUUID();
        app = app(Database.class, Account.class, database);
        account = app.get(Account.class);
        counter = app.get(Database.Counter.class);
        outer = app.get(TransactionTemplate.class);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void eightHundredUpdatesLoseNone(boolean insideTheCallersTransaction, CapturedOutput log) {
        List<App> apps = List.of(app, app(Database.class, Account.class, database));
        inThreads(8, thread -> {
            App own = apps.get(thread % 2);
            TransactionOperations caller = insideTheCallersTransaction
                    ? own.get(TransactionTemplate.class)
                    : TransactionOperations.withoutTransaction();
            IntStream.range(0, 100)
                    .forEach(i -> caller.executeWithoutResult(
                            status -> own.get(Account.class).add(() -> {})));
        });
        assertThat(counter.read()).isEqualTo(800);
        assertThat(StringUtils.countOccurrencesOf(log.getAll(), "may be stale"))
                .isEqualTo(insideTheCallersTransaction ? 2 : 0);
        awaitNoLocks();
    }

    @Test
    void releasesAfterTheCallersTransactionRollsBackAndReentersUntilThen() {
        outer.executeWithoutResult(status -> {
            long token = account.add(() -> {});
            assertThat(redis.keys("lock:*")).containsExactly("lock:account");
            assertThat(account.add(() -> {})).isEqualTo(token);
            status.setRollbackOnly();
        });
        assertThat(redis.keys("lock:*")).isEmpty();
        assertThat(counter.read()).isZero();
    }

    @Test
    void rollsBackWhenTheKeyIsDeletedDuringTheMethod() {
        assertThatThrownBy(() -> account.add(() -> redis.call("DEL", "lock:account")))
                .isInstanceOf(LockLostException.class);
        assertThat(counter.read()).isZero();
    }

    @Test
    void rollsTheCallerBackWhenTheKeyIsDeletedAfterTheMethod() {
        assertThatThrownBy(() -> outer.executeWithoutResult(status -> {
                    account.add(() -> {});
                    redis.call("DEL", "lock:account");
                }))
                .isInstanceOf(LockLostException.class);
        assertThat(counter.read()).isZero();
    }

    @Test
    void rollsBackWhenTheStoreIsSilent() {
        assertThatThrownBy(() -> account.add(redis::freeze))
                .isInstanceOf(LockLostException.class)
                .hasMessageContaining("could not be confirmed");
        assertThat(counter.read()).isZero();
    }

    @Test
    void aLossAfterTheCommitIsLoggedAndTheResultKept(CapturedOutput log) {
        int result = app.locks().<Integer>execute(LockOptions.key("k"), lock -> {
            int next = outer.execute(status -> counter.increment());
            redis.call("DEL", "lock:k");
            return next;
        });
        assertThat(result).isOne();
        assertThat(log).contains("had committed");
    }

    @Test
    void aHandleThatIsClosedInsideATransactionLeavesItsLockToThat() {
        inThreads(4, thread -> {
            for (int i = 0; i < 10; i++) {
                outer.executeWithoutResult(status -> {
                    for (int twice = 0; twice < 2; twice++) {
                        try (LockHandle lock =
                                app.locks().acquire(LockOptions.key("k").waitTime(ofSeconds(60)))) {
                            counter.increment();
                        }
                        assertThat(redis.keys("lock:k")).hasSize(1);
                    }
                });
            }
        });

        assertThat(counter.read()).isEqualTo(80);
        awaitNoLocks();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void noCallReentersAnOpenHandleButOneFollowsAClosedOne(boolean takenInside) {
        LockOptions key = LockOptions.key("k").waitTime(Duration.ZERO);
        LockHandle before = takenInside ? null : app.locks().acquire(key);
        outer.executeWithoutResult(status -> {
            try (LockHandle lock = takenInside ? app.locks().acquire(key) : before) {
                assertThat(app.locks().tryAcquire(key)).isEmpty();
            }
            assertThat(redis.keys("lock:k")).hasSize(1);
            try (LockHandle again = app.locks().acquire(key)) {
                assertThat(app.locks().tryAcquire(key)).isEmpty();
            }
            app.locks().run(key, lock -> counter.increment());
        });

        assertThat(counter.read()).isOne();
        awaitNoLocks();
    }

    @Test
    void aBusyCallHasLeftItsTurnWhenItsCallerHearsOfIt() {
        LockOptions key = LockOptions.key("k").waitTime(Duration.ZERO);
        Relay wire = relay();
        LockEngine engine = app(wire, "distlock.lock.attempt-timeout=20s", "distlock.lock.watchdog-timeout=5m")
                .engine();
        LockRequest request = engine.request(key, "test");
        Attributes shared = new Attributes();
        try (LockHandle rival = app.locks().acquire(key)) {
            wire.holdReplies();

            CompletableFuture<Boolean> nextIsFree = new LockedCall(engine, request, Map.of(), shared)
                    .acquisition()
                    .thenApply(busy -> shared.get(KeptLocks.class, KeptLocks::new)
                            .join(engine, request, Set.of())
                            .ended()
                            .isDone());
            wire.passReplies();

            assertThat(finish(nextIsFree)).isTrue();
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aTransactionUnderAnOpenHandleIsRolledBackIfTheLockIsLost(boolean fenced) {
        try (LockHandle lock = app.locks().acquire(LockOptions.key("k").fenced(fenced))) {
            assertThatThrownBy(() -> outer.executeWithoutResult(status -> {
                        counter.increment();
                        redis.call("DEL", "lock:k");
                    }))
                    .isInstanceOf(LockLostException.class);
            finish(inThread(() -> outer.execute(status -> counter.increment())));
        }

        outer.executeWithoutResult(status -> counter.increment());
        assertThat(counter.read()).isEqualTo(2);
    }

    @Test
    void aHandleThatNobodyCanCloseStopsCounting() {
        app.locks().acquire(LockOptions.key("k").leaseTime(Duration.ofMinutes(1)));
        redis.call("DEL", "lock:k");

        eventually(() -> {
            System.gc();
            outer.executeWithoutResult(status -> counter.increment());
        });

        assertThat(counter.read()).isOne();
    }

    @Test
    void aHandleOfAnApplicationThatHasEndedStopsCounting() {
        App ended = app();
        LockHandle left = ended.locks().acquire(LockOptions.key("k"));
        ended.close();

        outer.executeWithoutResult(status -> counter.increment());

        assertThat(left.isHeld()).isFalse();
        assertThat(counter.read()).isOne();
    }

    @Test
    void aManagerThatABeanHasBuiltForItselfIsCheckedToo() {
        OwnManager bean = app(Database.class, OwnManager.class, database).get(OwnManager.class);

        assertThatThrownBy(() -> bean.run(() -> {
                    bean.counter().increment();
                    redis.call("DEL", "lock:k");
                }))
                .isInstanceOf(LockLostException.class);

        assertThat(counter.read()).isZero();
    }

    @Test
    void aHandlePassedThroughTheContextIsCheckedToo() {
        try (LockHandle handle = app.locks().acquire(LockOptions.key("k"))) {
            redis.call("DEL", "lock:k");
            assertThatThrownBy(() -> LockContext.callWith(handle, () -> outer.execute(status -> counter.increment())))
                    .isInstanceOf(LockLostException.class);
            assertThatThrownBy(() -> LockContext.callWith(handle, () -> account.add(() -> {})))
                    .as("under another lock")
                    .isInstanceOf(LockLostException.class);
        }
        assertThat(counter.read()).isZero();
    }

    @Test
    void aLockReenteredInANewTransactionIsCheckedThere() {
        TransactionTemplate apart = new TransactionTemplate(app.get(PlatformTransactionManager.class));
        apart.setPropagationBehavior(TransactionDefinition.PROPAGATION_REQUIRES_NEW);
        outer.executeWithoutResult(status -> {
            app.locks().run(LockOptions.key("account"), lock -> {});
            assertThatThrownBy(() -> apart.execute(inner -> account.add(() -> redis.call("DEL", "lock:account"))))
                    .isInstanceOf(LockLostException.class);
            status.setRollbackOnly();
        });
        assertThat(counter.read()).isZero();
    }

    @Test
    void aHandleThatWasHandedOnCannotCommit() {
        App handing = app("distlock.lock.handoff-window=1m");
        LockOptions key = LockOptions.key("k").waitTime(ofSeconds(60));
        LockHandle handle = finish(inThread(() -> handing.locks().acquire(key)));
        LockEngine engine = handing.engine();
        Future<Optional<DefaultLockHandle>> next =
                engine.acquisition(engine.request(key, "test")).start(Map.of(), null);
        assertThatThrownBy(() -> LockContext.callWith(
                        handle,
                        () -> outer.execute(status -> {
                            handle.close();
                            return counter.increment();
                        })))
                .isInstanceOf(LockLostException.class);
        assertThat(finish(next).orElseThrow().fencingToken()).isEqualTo(handle.fencingToken() + 1);
        assertThat(counter.read()).isZero();
    }

    @Test
    void theFencedUpdateOfTheManualRefusesAnOlderToken() {
        JdbcTemplate jdbc = counter.jdbc();
        jdbc.execute("create table stock as select 'a' as sku, 5 as units, cast(0 as bigint) as fence");
        long older = account.add(() -> {});
        long newer = account.add(() -> {});
        LongToIntFunction deduct = token -> jdbc.update(
                "update stock set units = units - 1, fence = ? where sku = ? and fence <= ? and units > 0",
                token,
                "a",
                token);
        assertThat(LongStream.of(newer, older).mapToInt(deduct)).containsExactly(1, 0);
    }

    static class Account {
        private final Database.Counter counter;

        Account(Database.Counter counter) {
            this.counter = counter;
        }

        @DistributedLock(key = "'account'", waitTime = "60s")
        @Transactional
        public long add(Runnable meanwhile) {
            counter.increment();
            meanwhile.run();
            return LockContext.current().fencingToken();
        }
    }

    static class OwnManager {
        private final TransactionTemplate transaction;
        private final Database.Counter counter;

        OwnManager(DataSource source) {
            this.transaction = new TransactionTemplate(new DataSourceTransactionManager(source));
            this.counter = Database.counterIn(source);
        }

        public Database.Counter counter() {
            return counter;
        }

        @DistributedLock(key = "'k'")
        public void run(Runnable work) {
            transaction.executeWithoutResult(status -> work.run());
        }
    }
}
