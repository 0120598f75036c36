package io.github.distlock.internal.jdbc;

import static io.github.distlock.testing.Conditions.eventually;
import static io.github.distlock.testing.Conditions.finish;
import static io.github.distlock.testing.Conditions.inThread;
import static io.github.distlock.testing.Conditions.inThreads;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.distlock.DistlockException;
import io.github.distlock.testing.Conditions;
import io.github.distlock.testing.RedisProcess;
import io.github.distlock.testing.SqlServer;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.transaction.interceptor.TransactionAspectSupport;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** What {@code store = "jdbc"} promises, on each database and each manager. */
abstract class RecordContract extends RecordDialectContract {
    RecordContract(RedisProcess redis, SqlServer database, boolean jpa) {
        super(redis, database, jpa);
    }

    @Test
    void paysEachKeyOnceThoughRedisIsFlushedBetweenWavesOfRetries() {
        Map<Integer, Set<Long>> receipts = new ConcurrentHashMap<>();
        for (int wave = 0; wave < 3; wave++) {
            inThreads(2, thread -> {
                Branch branch = thread == 0 ? one : other;
                for (int key = 0; key < 50; key++) {
                    String name = "p" + key;
                    long receipt = Conditions.insist(
                            () -> call(() -> branch.teller.payFenced(name, 1, () -> branch.ledger.add(1))));
                    receipts.computeIfAbsent(key, absent -> ConcurrentHashMap.newKeySet())
                            .add(receipt);
                }
            });
            forgetWhenIdle();
        }

        assertThat(balance()).isEqualTo(50);
        assertThat(receipts.values()).allSatisfy(same -> assertThat(same).hasSize(1));
    }

    @Test
    void aRepeatThatRedisAnswersTakesNoConnection() {
        pay(one);
        int taken = other.pool.taken.get();

        assertThat(pay(other)).isOne();
        assertThat(other.pool.taken).hasValue(taken);
    }

    @Test
    void aMethodCanChangeItsStoreInEitherDirection() throws Exception {
        one.teller.payOnRedis("old", 1, () -> one.ledger.add(1));
        other.teller.pay("new", 1, () -> other.ledger.add(1));

        assertThat(other.teller.pay("old", 1, () -> other.ledger.add(1))).isEqualTo(1);
        assertThat(one.teller.payOnRedis("new", 1, () -> one.ledger.add(1)))
                .isEqualTo(2)
                .isEqualTo(balance());
    }

    @Test
    void aCommitWhoseReplyIsLostIsNotRepeated() {
        one.pool.loseNextCommitsReply();

        assertThatThrownBy(() -> pay(one)).hasRootCauseMessage("The connection was reset");

        assertThat(pay(other)).isOne().isEqualTo(balance());
    }

    @Test
    void aCommitThatFailsLeavesNothing() {
        pauseInCommit(one, () -> pay(one)).fail();

        assertThat(balance()).isZero();
        assertThat(pay(other)).isOne();
    }

    @Test
    void anExceptionOnWhichSpringCommitsLeavesAMarkerInBothStores() {
        assertThatThrownBy(() -> one.teller.pay("p", 1, () -> throwAfterPaying(new IOException("declined"))))
                .isInstanceOf(IOException.class);

        assertThatThrownBy(() -> other.teller.payOnRedis("p", 1, () -> other.ledger.add(1)))
                .hasMessageContainingAll("has completed", "threw");
        forgetWhenIdle();
        assertThatThrownBy(() -> pay(other)).hasMessageContainingAll("has completed", "threw");
        assertThat(redis.call("HGET", RECORD, "state")).isEqualTo("done_without_result");
        assertThat(balance()).isOne();
    }

    @Test
    void nothingCommitsWithoutItsRecord() {
        assertThatThrownBy(() -> one.teller.pay("p", 1, () -> {
                    endBehindSpringsBack();
                    return one.ledger.add(1);
                }))
                .isInstanceOf(RuntimeException.class);

        assertThat(balance()).isZero();
        assertThat(pay(other)).isOne();
    }

    @Test
    void anExceptionAfterTheCommitKeepsTheResult() {
        assertThatThrownBy(() -> one.teller.pay("p", 1, () -> {
                    TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                        @Override
                        public void afterCommit() {
                            throw new IllegalStateException("mail is down");
                        }
                    });
                    return one.ledger.add(1);
                }))
                .hasMessage("mail is down");

        assertThat(pay(other)).isOne().isEqualTo(balance());
    }

    @Test
    void aRollbackFreesTheKeyWhateverElseTheCallCommitted() throws Exception {
        assertThatThrownBy(() -> one.teller.pay("p", 1, () -> throwAfterPaying(new IllegalStateException())))
                .isInstanceOf(IllegalStateException.class);
        long returned = one.teller.pay("p", 1, () -> {
            one.inNewTransaction(() -> one.ledger.add(10));
            TransactionAspectSupport.currentTransactionStatus().setRollbackOnly();
            return 7L;
        });

        assertThat(returned).isEqualTo(7);
        assertThat(pay(other)).isEqualTo(11);
    }

    @Test
    void unlessCommitsTheWorkAndFreesTheKey() throws Exception {
        one.teller.pay("p", 1, () -> one.ledger.add(-5));

        assertThat(number("count(*) from distlock_idempotency")).isZero();
        assertThat(other.teller.pay("p", 1, () -> other.ledger.add(6))).isOne();
    }

    @Test
    void aMethodWithNoTransactionIsGivenOneThatAnyExceptionRollsBack() throws Exception {
        assertThatThrownBy(() -> one.teller.payWithNoTransaction("p", 1, () -> throwAfterPaying(new IOException())))
                .isInstanceOf(IOException.class);
        assertThat(balance()).isZero();

        one.teller.payWithNoTransaction("p", 1, () -> one.ledger.add(1));
        forgetWhenIdle();

        assertThat(other.teller.payWithNoTransaction("p", 1, () -> other.ledger.add(1)))
                .isOne()
                .isEqualTo(balance());
    }

    @ParameterizedTest
    @CsvSource({"true, true", "true, false", "false, true", "false, false"})
    void theRecordGoesWithTheCallersTransaction(boolean declared, boolean commits) {
        one.inTransaction(status -> {
            for (String key : List.of("p", "q", "p")) {
                Callable<Long> work = () -> one.ledger.add(1);
                call(() -> declared ? one.teller.pay(key, 1, work) : one.teller.payWithNoTransaction(key, 1, work));
            }
            assertThat(number("count(*) from distlock_idempotency")).isZero();
            if (!commits) {
                status.setRollbackOnly();
            }
            return 0;
        });

        assertThat(balance()).isEqualTo(commits ? 2 : 0).isEqualTo(number("count(*) from distlock_idempotency"));
        assertThat(other.idempotency().execute(ONCE, Long.class, () -> 99L)).isEqualTo(commits ? 1 : 99);
    }

    @Test
    void aDuplicateInTheTransactionOfACallThatThrewDoesNotRun() {
        one.inTransaction(status -> {
            assertThatThrownBy(() -> one.teller.pay("p", 1, () -> throwAfterPaying(new IOException())))
                    .isInstanceOf(IOException.class);
            assertThatThrownBy(() -> pay(one)).hasMessageContaining("has completed");
            return 0;
        });

        assertThat(balance()).isOne();
    }

    @Test
    void requiresNewKeepsItsRecordWhenTheCallerRollsBack() {
        one.inTransaction(status -> {
            status.setRollbackOnly();
            return call(() -> one.teller.payApart("p", 1, () -> one.ledger.add(1)));
        });
        forgetWhenIdle();

        assertThat(pay(other)).isOne().isEqualTo(balance());
    }

    @Test
    void aCallFromAnAfterCommitCallbackGetsATransactionOfItsOwn() {
        one.inTransaction(status -> {
            TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                @Override
                public void afterCommit() {
                    call(() -> one.teller.pay("p", 1, () -> {
                        TransactionAspectSupport.currentTransactionStatus().setRollbackOnly();
                        return one.ledger.add(10);
                    }));
                    pay(one);
                }
            });
            return 0;
        });
        forgetWhenIdle();

        assertThat(other.idempotency().execute(ONCE, Long.class, () -> 99L))
                .isOne()
                .isEqualTo(balance());
    }

    @Test
    void aReadOnlyCallerIsRefusedBeforeTheBodyRuns() {
        TransactionTemplate readOnly = one.transaction();
        readOnly.setReadOnly(true);

        assertThatThrownBy(() -> readOnly.execute(status -> pay(one)))
                .isInstanceOf(DistlockException.class)
                .hasMessageContaining("read-only");

        assertThat(pay(other)).isOne();
    }

    @Test
    void withBothAttributesNoConnectionIsTakenBeforeTheLockAndOneIsEnough() {
        try (Branch narrow = branch("bank.connections=1")) {
            int taken = narrow.pool.taken.get();
            AtomicReference<Future<Long>> waiting = new AtomicReference<>();
            one.teller.fenced("k", () -> {
                waiting.set(inThread(() -> narrow.teller.payFenced("p", 1, () -> narrow.ledger.add(1))));
                eventually(() -> assertThat(redis.call("HGET", RECORD, "state")).isEqualTo("running"));
                narrow.app.awaitWaiters(1);
                assertThat(narrow.pool.taken).hasValue(taken);
                return one.ledger.add(10);
            });

            assertThat(finish(waiting.get())).isEqualTo(11);
        }
    }

    @Test
    void aCallThatIsSkippedForItsRowKeepsNothing() throws Exception {
        Paused<Long> frozen = pauseInCommit(one, () -> one.teller.fenced("k", () -> one.ledger.add(10)));
        assertThat(outOfPatience(other, () -> other.teller.payOrSkip("p", 1, () -> other.ledger.add(1))))
                .isNull();
        frozen.commit();

        assertThat(other.teller.payOrSkip("p", 1, () -> other.ledger.add(1))).isEqualTo(11);
    }
}
