package io.github.distlock.internal.jdbc;

import static io.github.distlock.testing.Conditions.finish;
import static io.github.distlock.testing.Conditions.inThread;
import static io.github.distlock.testing.Conditions.inThreads;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.fail;
import static org.springframework.transaction.TransactionDefinition.ISOLATION_READ_COMMITTED;
import static org.springframework.transaction.TransactionDefinition.ISOLATION_REPEATABLE_READ;

import io.github.distlock.lock.LockBusyException;
import io.github.distlock.lock.LockContext;
import io.github.distlock.lock.LockLostException;
import io.github.distlock.lock.LockOptions;
import io.github.distlock.lock.StaleSnapshotException;
import io.github.distlock.testing.RedisProcess;
import io.github.distlock.testing.SqlServer;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.Future;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.UnexpectedRollbackException;
import org.springframework.transaction.support.TransactionTemplate;

/** The cases of {@link FenceContract} that depend on a database's statements, locks and errors. */
abstract class FenceDialectContract extends OnBank {
    static final LockOptions FENCED = LockOptions.key("k").waitTime(ofSeconds(60));

    FenceDialectContract(RedisProcess redis, SqlServer database, boolean jpa) {
        super(redis, database, jpa);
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

    @ParameterizedTest
    @CsvSource({"true, true", "true, false", "false, true", "false, false"})
    void aSnapshotThatIsOlderThanARivalsCommitIsRefusedBeforeTheBody(boolean rowIsNew, boolean readOnly) {
        if (!rowIsNew) {
            one.teller.fenced("k", () -> 0);
        }

        assertThatThrownBy(() -> withSnapshot(readOnly).execute(status -> {
                    one.ledger.balance();
                    finish(inThread(() -> other.teller.fenced("k", () -> other.ledger.add(10))));
                    assertThatThrownBy(() -> one.teller.withNoTransaction("k", () -> fail("It ran")))
                            .isInstanceOf(StaleSnapshotException.class)
                            .hasMessageContainingAll("Teller.withNoTransaction", "'k'", "outer", "retry");
                    return 0;
                }))
                .isInstanceOf(UnexpectedRollbackException.class);

        assertThat(one.teller.fenced("k", () -> one.ledger.add(1))).isEqualTo(11);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aSnapshotSeesThatARivalsSecondOrInnerTransactionHasCommitted(boolean inner) {
        CompletableFuture<Boolean> began = new CompletableFuture<>();
        CompletableFuture<Boolean> hasRead = new CompletableFuture<>();
        Future<Object> rival = inThread(() -> other.teller.withNoTransaction("k", () -> {
            other.inTransaction(status -> other.ledger.balance());
            began.complete(true);
            finish(hasRead);
            return other.inTransaction(status -> {
                if (inner) {
                    status.setRollbackOnly();
                    return other.inNewTransaction(() -> other.ledger.add(10));
                }
                return other.ledger.add(10);
            });
        }));
        finish(began);

        assertThatThrownBy(() -> withSnapshot(false).execute(status -> {
                    one.ledger.balance();
                    hasRead.complete(true);
                    finish(rival);
                    return one.teller.fenced("k", () -> one.ledger.add(1));
                }))
                .isInstanceOf(StaleSnapshotException.class);

        assertThat(balance()).isEqualTo(10);
    }

    @Test
    void aSerializableReaderDoesNotWaitForItself() {
        one.teller.fenced("k", () -> one.ledger.add(1));
        TransactionTemplate reader = withSnapshot(true);
        reader.setIsolationLevel(TransactionDefinition.ISOLATION_SERIALIZABLE);

        long seen = reader.execute(status -> one.teller.read("k", one.ledger::balance));

        assertThat(seen).isOne();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aSnapshotThatNoRivalHasOutdatedGoesOn(boolean readOnly) {
        other.teller.fenced("old", () -> other.ledger.add(10));

        long seen = withSnapshot(readOnly).execute(status -> {
            one.ledger.balance();
            finish(inThread(() -> other.teller.fenced("another", () -> 0)));
            one.teller.withNoTransaction("new", () -> 0);
            return one.teller.fenced(List.of("old", "new", "newer"), one.ledger::balance);
        });

        assertThat(seen).isEqualTo(10);
        assertThat(number("count(*) from distlock_fence")).isEqualTo(4);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aTransactionThatHasNotReadYetTakesItsSnapshotUnderTheLock(boolean readOnly) {
        long seen = withSnapshot(readOnly).execute(status -> {
            finish(inThread(() -> other.teller.fenced("k", () -> other.ledger.add(10))));
            return one.teller.fenced("k", one.ledger::balance);
        });

        assertThat(seen).isEqualTo(10);
    }

    @Test
    void aMethodThatSuspendsAnOldSnapshotIsNotRefused() {
        withSnapshot(false).execute(status -> {
            one.ledger.balance();
            finish(inThread(() -> other.teller.fenced("k", () -> other.ledger.add(10))));
            return one.teller.fencedApart("k", () -> one.ledger.add(1));
        });

        assertThat(balance()).isEqualTo(11);
    }

    @Test
    void readersThatHaveAllThePoolsConnectionsStillGetTheirRows() {
        try (Branch narrow = branch("bank.connections=2")) {
            TransactionTemplate reader = narrow.transaction();
            reader.setReadOnly(true);
            CyclicBarrier full = new CyclicBarrier(2);

            inThreads(
                    2,
                    thread -> reader.execute(status -> {
                        narrow.ledger.balance();
                        finish(inThread(full::await));
                        return narrow.teller.read("k" + thread, narrow.ledger::balance);
                    }));
        }

        assertThat(number("count(*) from distlock_fence")).isEqualTo(2);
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

    /** H2 has one snapshot of all tables only at its strictest level. */
    private TransactionTemplate withSnapshot(boolean readOnly) {
        TransactionTemplate transaction = one.transaction();
        transaction.setIsolationLevel(
                database.url().startsWith("jdbc:h2")
                        ? TransactionDefinition.ISOLATION_SERIALIZABLE
                        : ISOLATION_REPEATABLE_READ);
        transaction.setReadOnly(readOnly);
        return transaction;
    }

    Paused<Long> pausedHolder() {
        return pauseInCommit(one, () -> one.teller.fenced("k", () -> one.ledger.add(1)));
    }

    long freeRows() {
        return database.jdbc()
                .queryForList("select id from distlock_fence for update skip locked")
                .size();
    }
}
