package io.github.distlock.internal.jdbc;

import static io.github.distlock.testing.Conditions.finish;
import static io.github.distlock.testing.Conditions.inThread;
import static io.github.distlock.testing.Conditions.inThreads;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.springframework.transaction.TransactionDefinition.ISOLATION_READ_COMMITTED;

import io.github.distlock.lock.LockBusyException;
import io.github.distlock.lock.LockContext;
import io.github.distlock.lock.LockHandle;
import io.github.distlock.lock.LockLostException;
import io.github.distlock.lock.StaleSnapshotException;
import io.github.distlock.testing.RedisProcess;
import io.github.distlock.testing.SqlServer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;
import org.springframework.util.Assert;

/** What fencing promises, on each database and each manager. */
abstract class FenceContract extends FenceDialectContract {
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
    void aRowBelongsToOneStoredName() {
        one.teller.fenced("k", () -> 0);
        database.jdbc().update("update distlock_fence set token = ?", Long.MAX_VALUE);

        try (Branch apart = branch("distlock.lock.key-prefix=other:")) {
            assertThat(apart.teller.fenced("k", () -> apart.ledger.add(1))).isOne();
        }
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
    void aCallThatBeginsNoTransactionTakesNoConnectionAndLogsNothing(CapturedOutput output) {
        try (Branch fresh = branch()) {
            int taken = fresh.pool.taken.get();

            fresh.inRequest(() -> fresh.teller.withNoTransaction("k", () -> 0));

            assertThat(fresh.pool.taken).hasValue(taken);
        }
        assertThat(output).doesNotContain("withNoTransaction");
    }

    @Test
    void aTransactionUnderAnOpenHandleWaitsForAPausedHolder() {
        Paused<Long> first = pausedHolder();
        Future<Long> second = inThread(() -> {
            try (LockHandle lock = other.app.locks().acquire(FENCED)) {
                return other.inTransaction(status -> other.ledger.add(10));
            }
        });
        database.awaitWaiting(1);
        first.commit();

        assertThat(finish(second)).isEqualTo(11);
    }

    @Test
    void aMethodThatReturnsAFutureIsFencedOnTheThreadThatGetsItsHandle() {
        Paused<Long> first = pausedHolder();
        Future<Long> second = other.teller.later(
                "k",
                lock -> inThread(
                        () -> LockContext.callWith(lock, () -> other.inTransaction(status -> other.ledger.add(10)))));
        database.awaitWaiting(1);
        first.commit();

        assertThat(finish(second)).isEqualTo(11);
    }

    @Test
    void callersThatReadFirstAndRetryLoseNoUpdate() {
        inThreads(4, thread -> {
            Branch branch = thread % 2 == 0 ? one : other;
            for (int done = 0; done < 10; ) {
                try {
                    branch.inTransaction(status -> {
                        branch.ledger.balance();
                        return branch.teller.fenced("k", () -> branch.ledger.add(1));
                    });
                    done++;
                } catch (StaleSnapshotException e) {
                    assertThat(database.url()).startsWith("jdbc:mariadb");
                }
            }
        });

        assertThat(balance()).isEqualTo(40);
    }
}
