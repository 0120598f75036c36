package io.github.distlock.internal.jdbc;

import static io.github.distlock.testing.Conditions.finish;
import static io.github.distlock.testing.Conditions.inThread;
import static io.github.distlock.testing.Conditions.inThreads;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.springframework.transaction.TransactionDefinition.ISOLATION_READ_COMMITTED;
import static org.springframework.transaction.TransactionDefinition.ISOLATION_REPEATABLE_READ;

import io.github.distlock.DistlockException;
import io.github.distlock.lock.LockBusyException;
import io.github.distlock.lock.LockContext;
import io.github.distlock.lock.LockHandle;
import io.github.distlock.lock.LockLostException;
import io.github.distlock.lock.LockOptions;
import io.github.distlock.testing.RedisProcess;
import io.github.distlock.testing.SqlServer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;
import org.springframework.util.Assert;

/** What {@code fenced = true} promises, on each database and each manager. */
abstract class FenceContract extends OnBank {
    private static final LockOptions FENCED = LockOptions.key("k").fenced(true).waitTime(ofSeconds(60));

    FenceContract(RedisProcess redis, SqlServer database, boolean jpa) {
        super(redis, database, jpa);
    }

    @Test
    void withoutItAHolderThatIsPausedInItsCommitIsOverwritten() {
        Paused<Long> first = pauseInCommit(one, () -> one.teller.unfenced("k", () -> one.ledger.add(1)));
        Future<Long> second = inThread(() -> other.teller.unfenced("k", () -> other.ledger.add(10)));
        database.awaitWaiting(1);
        first.commit();

        assertThat(finish(second)).isEqualTo(10);
        assertThat(number("count(*) from distlock_fence")).isZero();
    }

    @ParameterizedTest
    @CsvSource({"true, true", "true, false", "false, true", "false, false"})
    void theNextHolderReadsOnlyAfterAPausedOneHasEnded(boolean rowIsNew, boolean commits) {
        if (!rowIsNew) {
            one.teller.fenced("k", () -> 0);
        }
        Paused<Long> first = pausedHolder();
        Future<Long> second = inThread(() -> other.teller.fenced("k", () -> other.ledger.add(10)));
        database.awaitWaiting(1);
        if (commits) {
            first.commit();
        } else {
            first.fail();
        }

        assertThat(finish(second)).isEqualTo(commits ? 11 : 10).isEqualTo(balance());
    }

    @Test
    void firstWritersOfDifferentKeysDoNotWaitForEachOther() {
        Paused<Integer> first = pauseInCommit(one, () -> one.teller.fenced("a", () -> 1));

        IntStream.range(0, 10).forEach(key -> other.teller.fenced("b" + key, () -> other.ledger.add(1)));

        first.commit();
        assertThat(number("count(*) from distlock_fence")).isEqualTo(11);
    }

    @Test
    void noIncrementIsLostWhileRedisForgetsItsLocksInsideCommits() {
        AtomicInteger commits = new AtomicInteger();
        AtomicInteger committed = new AtomicInteger();
        Runnable forgetNowAndThen = () -> {
            if (commits.incrementAndGet() % 3 == 0) {
                forgetEverything();
            }
        };
        List.of(one, other).forEach(branch -> branch.pool.beforeEachCommit(forgetNowAndThen));
        try {
            inThreads(4, thread -> {
                Branch branch = thread % 2 == 0 ? one : other;
                while (committed.get() < 60) {
                    try {
                        branch.teller.hasty("k", () -> branch.ledger.add(1));
                        committed.incrementAndGet();
                    } catch (LockLostException | LockBusyException refused) {
                        Thread.onSpinWait();
                    }
                }
            });
        } finally {
            List.of(one, other).forEach(branch -> branch.pool.beforeEachCommit(() -> {}));
        }

        assertThat(balance()).isEqualTo(committed.get());
    }

    @Test
    void aHolderThatWasOvertakenBeginsNoTransactionOfAnyKind() {
        TransactionTemplate readOnly = one.transaction();
        readOnly.setReadOnly(true);

        assertThatThrownBy(() -> one.teller.withNoTransaction("k", () -> {
                    forgetEverything();
                    finish(inThread(() -> other.teller.fenced("k", () -> other.ledger.add(10))));
                    for (TransactionTemplate transaction : List.of(readOnly, one.transaction())) {
                        assertThatThrownBy(() -> transaction.execute(status -> one.ledger.add(1)))
                                .isInstanceOf(LockLostException.class)
                                .hasMessageContaining("a later holder has raised its row");
                    }
                    return 0;
                }))
                .isInstanceOf(LockLostException.class);

        assertThat(balance()).isEqualTo(10);
    }

    @Test
    void aHigherTokenInTheRowRefusesAHolderThatTheStoreStillKnows() {
        one.teller.fenced(List.of("a", "b", "c"), () -> 0);
        database.jdbc().update("update distlock_fence set token = ? where name = 'redis:lock:b'", Long.MAX_VALUE);
        long sum = number("sum(token) from distlock_fence where name <> 'redis:lock:b'");

        assertThatThrownBy(() -> one.teller.fenced(List.of("a", "b", "c"), () -> one.ledger.add(1)))
                .isInstanceOf(LockLostException.class);

        assertThat(balance()).isZero();
        assertThat(number("sum(token) from distlock_fence where name <> 'redis:lock:b'"))
                .isEqualTo(sum);
    }

    @Test
    void eachOfSeveralKeysHasARowWithItsToken() {
        List<String> keys = IntStream.range(0, 1000).mapToObj(key -> "k" + key).toList();

        Map<String, Long> tokens = one.teller.fenced(
                keys,
                () -> keys.stream()
                        .collect(Collectors.toMap(key -> "redis:lock:" + key, LockContext.current()::fencingToken)));

        assertThat(database.jdbc()
                        .query(
                                "select name, token from distlock_fence",
                                (row, number) -> Map.entry(row.getString(1), row.getLong(2))))
                .containsExactlyInAnyOrderElementsOf(tokens.entrySet());
    }

    @Test
    void oneKeyInCommonIsEnoughToWait() {
        Paused<Long> first = pauseInCommit(one, () -> one.teller.fenced(List.of("a", "k"), () -> one.ledger.add(1)));
        Future<Long> second = inThread(() -> other.teller.fenced(List.of("k", "z"), () -> other.ledger.add(10)));
        database.awaitWaiting(1);
        first.commit();

        assertThat(finish(second)).isEqualTo(11);
    }

    @Test
    void keysThatADatabaseCouldConfuseHaveRowsOfTheirOwn() {
        List<String> keys = List.of(
                "k",
                "K",
                "k ",
                "k'; drop table account; --",
                "k\"",
                "k\\",
                "k?",
                "ḱ",
                "k\0",
                "😀",
                "😁",
                "x".repeat(1023) + "a",
                "x".repeat(1023) + "b");

        keys.forEach(key -> one.teller.fenced(key, () -> one.ledger.add(1)));

        assertThat(number("count(*) from distlock_fence"))
                .isEqualTo(keys.size())
                .isEqualTo(balance());
    }

    @Test
    void aRowBelongsToOneStoredName() {
        one.teller.fenced("k", () -> 0);
        database.jdbc().update("update distlock_fence set token = ?", Long.MAX_VALUE);

        try (Branch apart = branch("distlock.lock.key-prefix=other:")) {
            assertThat(apart.teller.fenced("k", () -> apart.ledger.add(1))).isOne();
        }
    }

    @Test
    void aFrozenHolderThatKeepsTheRowMakesTheLockBusyUntilItEnds() {
        Paused<Long> frozen = pausedHolder();

        assertThatThrownBy(() -> outOfPatience(other, () -> other.teller.hasty("k", () -> other.ledger.add(10))))
                .isInstanceOf(LockBusyException.class)
                .hasMessageContainingAll("'k'", "distlock_fence");
        assertThat(outOfPatience(other, () -> other.teller.skipping("k", () -> other.ledger.add(10))))
                .isNull();
        assertThat(redis.keys("lock:*")).isEmpty();

        frozen.commit();
        assertThat(other.teller.hasty("k", () -> other.ledger.add(10))).isEqualTo(11);
    }

    @Test
    void aTransactionThatTheBodyBeginsEndsInALossInstead() {
        Paused<Long> frozen = pausedHolder();

        assertThatThrownBy(() -> outOfPatience(
                        other,
                        () -> other.app
                                .locks()
                                .execute(
                                        FENCED.waitTime(Duration.ZERO),
                                        lock -> other.inTransaction(status -> other.ledger.add(10)))))
                .isInstanceOf(LockLostException.class);

        frozen.commit();
        assertThat(balance()).isOne();
    }

    @Test
    void aBusyRowOfAnInnerCallDoesNotSkipTheOuterOne() {
        Paused<Long> frozen = pausedHolder();

        assertThatThrownBy(() -> outOfPatience(
                        other, () -> other.teller.skipping("outer", () -> other.teller.hastyApart("k", () -> 0))))
                .isInstanceOf(LockBusyException.class);

        frozen.commit();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void theCallersTransactionGoesOnAfterABusyRow(boolean joins) {
        Paused<Integer> frozen = pauseInCommit(one, () -> one.teller.fenced("k", () -> 0));

        outOfPatience(
                other,
                () -> other.inTransaction(ISOLATION_READ_COMMITTED, status -> {
                    other.ledger.add(10);
                    status.flush();
                    assertThatThrownBy(() -> assertThat(
                                            joins
                                                    ? other.teller.hasty("k", () -> 0)
                                                    : other.teller.hastyApart("k", () -> 0))
                                    .isNull())
                            .isInstanceOf(LockBusyException.class);
                    return other.ledger.add(100);
                }));

        frozen.commit();
        assertThat(balance()).isEqualTo(110);
    }

    @Test
    void aReaderWaitsForAPausedWriterAndThenKeepsNoRow() {
        Paused<Long> first = pausedHolder();
        Future<Long> read = inThread(() -> other.teller.read("k", () -> {
            long seen = other.ledger.balance();
            assertThat(number("token from distlock_fence for update"))
                    .isEqualTo(LockContext.current().fencingToken());
            return other.teller.read("k", () -> seen);
        }));
        database.awaitWaiting(1);
        first.commit();

        assertThat(finish(read)).isOne();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void joinsAReadCommittedTransactionOnceThePausedHolderHasEnded(boolean readOnly) {
        TransactionTemplate callers = other.transaction();
        callers.setIsolationLevel(ISOLATION_READ_COMMITTED);
        callers.setReadOnly(readOnly);
        Paused<Long> first = pausedHolder();
        Future<Long> second = inThread(() -> callers.execute(status -> {
            assertThat(other.ledger.balance()).isZero();
            return other.teller.fenced("k", other.ledger::balance);
        }));
        database.awaitWaiting(1);
        first.commit();

        assertThat(finish(second)).isOne();
    }

    @Test
    void refusesToJoinARepeatableReadTransactionButMaySuspendOne() {
        one.inTransaction(ISOLATION_REPEATABLE_READ, status -> {
            assertThatThrownBy(() -> one.teller.fenced("k", () -> one.ledger.add(1)))
                    .isInstanceOf(DistlockException.class)
                    .hasMessageContainingAll("Teller.fenced", "repeatable read", "REQUIRES_NEW");
            assertThat(redis.keys("lock:*")).isEmpty();
            return one.teller.fencedApart("k", () -> one.ledger.add(10));
        });

        assertThat(balance()).isEqualTo(10);
        assertThat(number("count(*) from distlock_fence")).isOne();
    }

    @Test
    void reentryAndNewTransactionsUnderTheSameLockDoNotWaitForTheOuterOne() {
        one.teller.fenced("k", () -> {
            one.inNewTransaction(() -> one.ledger.add(1));
            one.teller.fencedApart(
                    "k", () -> one.teller.fenced("k", () -> one.inNewTransaction(() -> one.ledger.add(10))));
            TransactionTemplate reader = one.transaction();
            reader.setPropagationBehavior(TransactionDefinition.PROPAGATION_REQUIRES_NEW);
            reader.setReadOnly(true);
            reader.execute(status -> one.ledger.balance());
            return one.teller.fenced("k", () -> one.teller.unfenced("k", () -> one.ledger.add(100)));
        });

        assertThat(balance()).isEqualTo(111);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aTransactionInACallbackOfTheEndedOneLocksTheRowItself(boolean commits) {
        List<Long> seen = new ArrayList<>();
        Throwable failure = catchThrowable(() -> one.teller.fenced("k", () -> {
            TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                @Override
                public int getOrder() {
                    return 0;
                }

                @Override
                public void afterCompletion(int status) {
                    one.inNewTransaction(() -> seen.add(freeRows()));
                }
            });
            Assert.state(commits, "rolled back");
            return 0;
        }));

        assertThat(failure == null).isEqualTo(commits);
        assertThat(seen).containsExactly(0L);
        assertThat(freeRows()).isOne();
    }

    @Test
    void aNewTransactionLocksTheRowItselfIfTheDatabaseHasEndedTheOuterOne() {
        long token = one.teller.fenced("k", () -> {
            endBehindSpringsBack();
            one.inNewTransaction(() -> {
                assertThat(number("count(*) from distlock_fence")).isZero();
                return one.ledger.add(1);
            });
            return LockContext.current().fencingToken();
        });

        assertThat(number("token from distlock_fence")).isEqualTo(token);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void whatTheRequestReadEarlierIsReadAgainOnlyAfterTheRow(boolean autoCommit) {
        try (Branch narrow = branch("bank.connections=1", "bank.auto-commit=" + autoCommit)) {
            Paused<Long> first = pausedHolder();
            Future<Long> second = inThread(() -> narrow.inRequest(() -> {
                assertThat(narrow.ledger.balance()).isZero();
                return narrow.teller.fenced("k", () -> narrow.ledger.add(10))
                        + narrow.teller.read("k", narrow.ledger::balance);
            }));
            database.awaitWaiting(1);
            first.commit();

            assertThat(finish(second)).isEqualTo(22);
        }
    }

    @Test
    void aHandleFencesTheTransactionsThatItIsPassedTo() {
        try (LockHandle lock = one.app.locks().acquire(FENCED)) {
            finish(inThread(() -> LockContext.callWith(lock, () -> one.inTransaction(status -> one.ledger.add(1)))));

            assertThat(number("token from distlock_fence")).isEqualTo(lock.fencingToken());
        }
    }

    @Test
    void aHandleFencesTheTransactionInWhichItIsAcquired() {
        one.inTransaction(ISOLATION_READ_COMMITTED, status -> {
            one.app.locks().acquire(FENCED).close();
            return 0;
        });

        assertThat(number("count(*) from distlock_fence")).isOne();
    }

    @Test
    void aReaderOnAnotherThreadDoesNotWaitForItsOwnHolder() {
        TransactionTemplate reader = one.transaction();
        reader.setReadOnly(true);

        long read = one.teller.fenced("k", () -> {
            LockHandle lock = LockContext.current();
            return finish(inThread(
                    () -> LockContext.callWith(lock, () -> reader.execute(status -> one.ledger.balance()))));
        });

        assertThat(read).isZero();
    }

    @Test
    void aCallThatBeganNoTransactionWarnsOnce(CapturedOutput output) {
        try (Branch fresh = branch()) {
            fresh.teller.withNoTransaction("k", () -> fresh.inTransaction(status -> 0));
            assertThat(output).doesNotContain("nothing was fenced");

            fresh.teller.withNoTransaction("k", () -> 0);
            fresh.teller.withNoTransaction("k", () -> 0);

            assertThat(output.getAll()).containsOnlyOnce("Teller.withNoTransaction took a fenced lock, but began no");
        }
    }

    Paused<Long> pausedHolder() {
        return pauseInCommit(one, () -> one.teller.fenced("k", () -> one.ledger.add(1)));
    }

    private long freeRows() {
        return database.jdbc()
                .queryForList("select id from distlock_fence for update skip locked")
                .size();
    }
}
