package io.github.distlock.internal.jdbc;

import static io.github.distlock.internal.jdbc.RecordDialectContract.call;
import static io.github.distlock.testing.Conditions.eventually;
import static io.github.distlock.testing.Conditions.finish;
import static io.github.distlock.testing.Conditions.inThread;
import static io.github.distlock.testing.Conditions.inThreads;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.github.distlock.idempotency.IdempotencyOptions;
import io.github.distlock.idempotency.ResultUnavailableException;
import io.github.distlock.lock.StaleSnapshotException;
import io.github.distlock.testing.App;
import io.github.distlock.testing.RedisProcess;
import io.github.distlock.testing.SqlServer;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.dao.OptimisticLockingFailureException;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** What an idempotent method with no store promises in an application that has a database, on a Redis with its own defaults. */
abstract class DefaultRecordContract extends OnBank {
    private static final Callable<Long> NEVER = () -> {
        throw new AssertionError("It ran again");
    };

    DefaultRecordContract(RedisProcess redis, SqlServer database, boolean jpa) {
        super(redis, database, jpa);
    }

    @Override
    Branch branch(Object... parts) {
        return super.branch(App.NO_DATA_LOSS, List.of(parts));
    }

    @Test
    void eachKindOfMethodIsAnsweredByRedisAloneAndByTheTableOnceRedisHasForgotten() throws Exception {
        one.teller.declared("own", () -> one.ledger.add(1));
        one.teller.bare("begun", () -> step(1));
        one.inTransaction(status -> call(() -> one.teller.bare("callers", () -> one.ledger.add(1))));
        one.teller.bare("none", () -> 4L);
        one.teller.reading("reading", () -> 5L);
        Supplier<List<Long>> repeats = () -> Stream.of("own", "begun", "callers", "none", "reading")
                .map(key -> call(() -> other.teller.bare(key, NEVER)))
                .toList();
        int taken = other.pool.taken.get();

        assertThat(repeats.get()).containsExactly(1L, 2L, 3L, 4L, 5L);
        assertThat(other.pool.taken).hasValue(taken);

        forgetWhenIdle();
        assertThat(repeats.get()).containsExactly(1L, 2L, 3L, 4L, 5L);
        assertThat(balance()).isEqualTo(3);
    }

    @Test
    void aMethodWithNoTransactionIsGivenNone() throws Exception {
        one.teller.bare("p", () -> {
            assertThat(TransactionSynchronizationManager.isActualTransactionActive())
                    .isFalse();
            assertThat(one.pool.active()).isZero();
            return 1L;
        });
    }

    @Test
    void aCallThatPaysAndThenThrowsNeverRunsAgain() {
        assertThatIOException()
                .isThrownBy(() -> one.teller.declared("checked", () -> {
                    one.ledger.add(100);
                    throw new IOException();
                }));
        assertThatIllegalStateException()
                .isThrownBy(() -> one.teller.bare("step", () -> {
                    step(100);
                    throw new IllegalStateException();
                }));

        for (int round = 0; round < 2; round++) {
            assertRefused("checked");
            assertRefused("step");
            forgetWhenIdle();
        }
        assertThat(balance()).isEqualTo(200);
    }

    /** Nothing that the first instance does after its commit happens before the repeat. */
    @Test
    void anInstanceThatStopsJustAfterItsCommitHasLeftItsRecord() throws Exception {
        one.teller.declared("own", () -> {
            TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                @Override
                public void afterCommit() {
                    forgetEverything();
                    assertThat(finish(inThread(() -> other.teller.declared("own", NEVER))))
                            .isEqualTo(100);
                }
            });
            return one.ledger.add(100);
        });
        one.teller.bare("begun", () -> {
            long paid = step(100);
            forgetEverything();
            finish(inThread(() -> assertRefused("begun")));
            return paid;
        });

        assertThat(other.teller.bare("begun", NEVER))
                .as("once the result is there")
                .isEqualTo(200)
                .isEqualTo(balance());
    }

    @Test
    void aStepThatRollsBackFreesTheKeyThoughItHasBeenAudited() throws Exception {
        assertThatIllegalStateException()
                .isThrownBy(() -> one.teller.bare(
                        "p",
                        () -> one.inTransaction(status -> {
                            one.inNewTransaction(() -> one.ledger.add(1));
                            throw new IllegalStateException();
                        })));

        assertThat(other.teller.bare("p", () -> other.inTransaction(status -> other.ledger.add(100))))
                .isEqualTo(101);
    }

    @Test
    void theRecordGoesWithTheFirstStepThatCommits() {
        assertThatIllegalStateException()
                .isThrownBy(() -> one.teller.bare("p", () -> {
                    assertThatThrownBy(() -> one.inTransaction(status -> {
                        throw new OptimisticLockingFailureException("try again");
                    }));
                    assertThat(number("count(*) from distlock_idempotency")).isZero();
                    step(100);
                    assertThat(number("count(*) from distlock_idempotency")).isOne();
                    step(1);
                    throw new IllegalStateException();
                }));

        assertThat(balance()).isEqualTo(101);
    }

    @Test
    void aCallerThatRollsBackLeavesNoReceiptThoughTheCallHasAudited() {
        one.inTransaction(status -> {
            status.setRollbackOnly();
            return call(() -> one.teller.bare("p", () -> {
                one.inNewTransaction(() -> 0);
                return one.ledger.add(100);
            }));
        });

        assertRefused("p");
        forgetWhenIdle();
        assertRefused("p");
        assertThat(balance()).isZero();
    }

    @Test
    void aDuplicateThatRedisLetsInWaitsForTheFirstStepAndDoesNotPay() {
        Paused<Long> first = pauseInStep();
        Future<Throwable> second = inThread(() -> catchThrowable(() -> other.teller.bare("p", () -> {
            assertThatThrownBy(() -> other.inTransaction(status -> other.ledger.add(100)));
            return 7L;
        })));
        database.awaitWaiting(1);

        assertThat(first.commit()).isEqualTo(100);
        assertThat(finish(second))
                .satisfiesAnyOf(
                        none -> assertThat(none).isNull(),
                        early -> assertThat(early).isInstanceOf(ResultUnavailableException.class));
        forgetWhenIdle();
        assertThat(call(() -> other.teller.bare("p", NEVER))).isEqualTo(100).isEqualTo(balance());
    }

    @Test
    void unlessTakesBackARecordThatHasCommittedWithAStep() throws Exception {
        one.teller.bare("p", () -> step(-5));
        forgetWhenIdle();

        assertThat(one.teller.bare("p", () -> step(6))).isOne();
    }

    @Test
    void aStepWhoseCommitIsNotAnsweredIsNotRepeated() {
        assertThatThrownBy(() -> one.teller.bare("p", () -> {
                    one.pool.loseNextCommitsReply();
                    return step(100);
                }))
                .hasRootCauseMessage("The connection was reset");

        assertRefused("p");
        assertThat(balance()).isEqualTo(100);
    }

    @Test
    void aStepThatTheDatabaseHasRolledBackLeavesNoReceipt() throws Exception {
        assertThatThrownBy(() -> one.teller.bare(
                        "p",
                        () -> one.inTransaction(status -> {
                            endBehindSpringsBack();
                            return 100L;
                        })))
                .isInstanceOf(RuntimeException.class);

        assertThat(one.teller.bare("p", () -> step(1))).isOne();
    }

    @Test
    void aResultThatTheTableCannotTakeReachesItsCallerAndRedisAndLaterTheTable() throws Exception {
        CompletableFuture<Boolean> databaseIsBack = new CompletableFuture<>();
        long result = one.teller.bare("p", () -> {
            one.pool.beforeNextCommit(() -> {
                one.pool.beforeNextCommit(() -> finish(databaseIsBack));
                throw new IllegalStateException("The database is down");
            });
            return 7L;
        });

        assertThat(number("count(*) from distlock_idempotency")).isZero();
        assertThat(other.teller.bare("p", NEVER)).isEqualTo(7).isEqualTo(result);

        assertThat(redis.keys("lock:idempotent:*"))
                .as("so that no forget comes between")
                .isNotEmpty();
        databaseIsBack.complete(true);
        eventually(
                () -> assertThat(number("count(*) from distlock_idempotency")).isOne());
        forgetWhenIdle();
        assertThat(other.teller.bare("p", NEVER)).isEqualTo(7);
    }

    @Test
    void aRequestNeedsNoSecondConnection() {
        try (Branch narrow = branch("bank.connections=1")) {
            narrow.inRequest(() ->
                    call(() -> narrow.teller.bare("p", () -> narrow.inTransaction(status -> narrow.ledger.add(1)))));
        }
        forgetWhenIdle();

        assertThat(call(() -> other.teller.bare("p", NEVER))).isOne();
    }

    @Test
    void theTemplateForgetsARecordThatOnlyTheTableHas() {
        IdempotencyOptions once = IdempotencyOptions.of("pay", "p");
        one.idempotency().execute(once, Long.class, () -> step(1));
        forgetWhenIdle();

        assertThat(other.idempotency().forget(once)).isTrue();
        assertThat(one.idempotency().execute(once, Long.class, () -> step(1))).isEqualTo(2);
    }

    @Test
    void aRepeatDoesNotBringBackARecordThatATransactionIsForgetting() throws Exception {
        assumeFalse(database.url().contains(":h2:"), "H2's insert does not wait for a delete");
        one.teller.bare("p", () -> 1L);

        Future<Long> repeat = one.inTransaction(status -> {
            assertThat(one.idempotency().forget(IdempotencyOptions.of("pay", "p")))
                    .isTrue();
            Future<Long> early = inThread(() -> other.teller.bare("p", () -> 2L));
            database.awaitWaiting(1);
            return early;
        });

        assertThat(finish(repeat)).isEqualTo(2).isEqualTo(other.teller.bare("p", NEVER));
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void twoPaymentsThatReadBeforeTheirLockCannotBothSpendTheBalance(boolean givenTransaction) {
        database.jdbc().update("update account set balance = 100");
        CyclicBarrier read = new CyclicBarrier(2);
        Function<Branch, Callable<Long>> route = branch -> () -> {
            RecordDialectContract.number(branch, "count(*) from account");
            read.await(60, TimeUnit.SECONDS);
            return branch.teller.fenced("k", () -> branch.ledger.balance() < 100 ? -1 : branch.ledger.add(-100));
        };

        List<CompletableFuture<Long>> payments = Stream.of(one, other)
                .map(branch -> inThread(() -> {
                    String key = "p" + (branch == one);
                    try {
                        return givenTransaction
                                ? branch.teller.payWithNoTransaction(key, 100, route.apply(branch))
                                : branch.teller.bare(key, route.apply(branch));
                    } catch (StaleSnapshotException refused) {
                        return -1L;
                    }
                }))
                .toList();

        assertThat(payments.stream().map(payment -> finish(payment))).containsExactlyInAnyOrder(0L, -1L);
    }

    /** Each transaction has done all its statements before any commits, which is when a scan would make them conflict. */
    @Test
    void unrelatedSerializableCallsDoNotConflict() {
        assumeTrue(database.url().contains(":postgresql:"), "Only PostgreSQL tracks reads");
        call(() -> one.teller.declared("first", () -> 1L));
        database.jdbc().execute("analyze distlock_idempotency");
        CyclicBarrier together = new CyclicBarrier(4);

        inThreads(4, thread -> {
            for (int round = 0; round < 50; round++) {
                String key = thread + ":" + round;
                long result = round % 5 == 0 ? -1 : 1;
                one.inTransaction(
                        TransactionDefinition.ISOLATION_SERIALIZABLE,
                        status -> call(() -> {
                            one.teller.pay(key, 1, () -> result);
                            return together.await(60, TimeUnit.SECONDS);
                        }));
            }
        });

        assertThat(number("count(*) from distlock_idempotency where expires_at > 0"))
                .isEqualTo(161);
    }

    private Paused<Long> pauseInStep() {
        CompletableFuture<Boolean> lookedUp = new CompletableFuture<>();
        CompletableFuture<Boolean> armed = new CompletableFuture<>();
        CompletableFuture<Long> call = inThread(() -> one.teller.bare("p", () -> {
            lookedUp.complete(true);
            finish(armed);
            return step(100);
        }));
        finish(lookedUp);
        return pauseInCommit(one, () -> {
            armed.complete(true);
            return finish(call);
        });
    }

    private long step(long amount) {
        return one.inTransaction(status -> one.ledger.add(amount));
    }

    private Object assertRefused(String key) {
        return assertThatThrownBy(() -> other.teller.bare(key, NEVER)).isInstanceOf(ResultUnavailableException.class);
    }
}
