package io.github.distlock.internal.jdbc;

import static io.github.distlock.testing.Conditions.finish;
import static io.github.distlock.testing.Conditions.inThread;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.github.distlock.idempotency.IdempotencyOptions;
import io.github.distlock.idempotency.RequestInProgressException;
import io.github.distlock.idempotency.RequestMismatchException;
import io.github.distlock.internal.Futures;
import io.github.distlock.testing.RedisProcess;
import io.github.distlock.testing.SqlServer;
import java.io.IOException;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.OffsetDateTime;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.TransactionDefinition;

/** The cases of {@link RecordContract} that depend on a database's statements, locks and errors. */
abstract class RecordDialectContract extends OnBank {
    static final String RECORD = "distlock:idempotent:pay:p";
    static final IdempotencyOptions ONCE =
            IdempotencyOptions.of("pay", "p").fingerprint(1L).store("jdbc");

    RecordDialectContract(RedisProcess redis, SqlServer database, boolean jpa) {
        super(redis, database, jpa);
    }

    @Test
    void aRepeatThatTheTableAnswersGivesRedisTheRecordBackForTheTimeThatIsLeft() throws Exception {
        pay(one);
        database.jdbc()
                .update(
                        "update distlock_idempotency set expires_at = expires_at - ?",
                        Duration.ofHours(23).toMillis());
        forgetWhenIdle();

        assertThatThrownBy(() -> other.teller.pay("p", 2, () -> other.ledger.add(2)))
                .isInstanceOf(RequestMismatchException.class);
        assertThat(pay(other)).isOne();

        assertThat((Long) redis.call("TTL", RECORD)).isBetween(3000L, 3600L);
        assertThat(other.teller.payOnRedis("p", 1, () -> other.ledger.add(1)))
                .isOne()
                .isEqualTo(balance());
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aDuplicateThatRedisLetsInWaitsForTheFirstCallsCommit(boolean commits) {
        Paused<Long> first = pauseInCommit(one, () -> pay(one));
        Future<Long> second = inThread(() -> other.teller.payApart("p", 1, () -> other.ledger.add(10)));
        database.awaitWaiting(1);
        if (commits) {
            first.commit();
        } else {
            first.fail();
        }

        assertThat(finish(second)).isEqualTo(commits ? 1 : 10).isEqualTo(balance());
    }

    @Test
    void aDuplicateOfAFrozenCallIsToldThatItIsStillRunning() {
        Paused<Long> frozen = pauseInCommit(one, () -> pay(one));

        assertThatThrownBy(() -> outOfPatience(other, () -> pay(other))).isInstanceOf(RequestInProgressException.class);

        frozen.commit();
        assertThat(pay(other)).isOne().isEqualTo(balance());
    }

    @Test
    void aSnapshotThatIsOlderThanTheRecordDoesNotHideIt() {
        Throwable refusal =
                catchThrowable(() -> other.inTransaction(TransactionDefinition.ISOLATION_REPEATABLE_READ, status -> {
                    number(other, "count(*) from distlock_idempotency");
                    finish(inThread(() -> pay(one)));
                    forgetWhenIdle();
                    assertThat(call(() -> other.teller.pay("p", 1, () -> 99L))).isOne();
                    return 0;
                }));

        assertThat(refusal)
                .satisfiesAnyOf(
                        none -> assertThat(none).isNull(),
                        busy -> assertThat(busy).isInstanceOf(RequestInProgressException.class));
        assertThat(pay(other)).isOne();
    }

    @Test
    void aCheckedExceptionAfterTheDatabaseHasRolledBackLeavesNoMarker() {
        assertThatThrownBy(() -> one.teller.pay("p", 1, () -> {
                    endBehindSpringsBack();
                    throw new IOException("declined");
                }))
                .isInstanceOf(Exception.class);

        assertThat(pay(other)).isOne();
    }

    @Test
    void aCallerThatSwallowsTheDatabasesRollbackCannotCommitARecord() {
        assertThatThrownBy(() -> one.inTransaction(status -> {
                    pay(one);
                    endBehindSpringsBack();
                    return 0;
                }))
                .isInstanceOf(RuntimeException.class);

        assertThat(balance()).isZero();
        assertThat(call(() -> other.teller.pay("p", 1, () -> other.ledger.add(5))))
                .isEqualTo(5);
    }

    @Test
    void keysThatADatabaseCouldConfuseHaveRecordsOfTheirOwn() {
        List<String> keys = List.of(
                "p",
                "P",
                "p ",
                "p'; drop table account; --",
                "p\"",
                "p\\",
                "ṕ",
                "p\0",
                "😀",
                "😁",
                "x".repeat(1023) + "a",
                "x".repeat(1023) + "b");
        Supplier<List<Long>> payAll = () -> keys.stream()
                .map(key -> call(() -> one.teller.pay(key, 1, () -> one.ledger.add(1))))
                .toList();

        List<Long> first = payAll.get();
        forgetWhenIdle();

        assertThat(payAll.get()).isEqualTo(first).doesNotHaveDuplicates();
    }

    @Test
    void theTableKeepsEachFormOfAResult() {
        String text = "é😀\0'".repeat(40_000);
        List<Object> results =
                Arrays.asList(null, text, OffsetDateTime.parse("2026-01-01T10:00+05:30"), new BigDecimal("1.10"));
        for (Object result : results) {
            IdempotencyOptions options =
                    IdempotencyOptions.of("any", "k" + results.indexOf(result)).store("jdbc");
            one.idempotency().execute(options, Object.class, () -> result);
            forgetWhenIdle();

            assertThat(other.idempotency().execute(options, Object.class, () -> "ran again"))
                    .isEqualTo(result);
        }
    }

    @Test
    void anExpiredRecordIsTakenOver() throws Exception {
        pay(one);
        database.jdbc()
                .update(
                        "update distlock_idempotency set expires_at = expires_at - ?",
                        Duration.ofHours(24).toMillis() + 1);
        forgetWhenIdle();

        assertThat(other.teller.pay("p", 2, () -> other.ledger.add(2))).isEqualTo(3);
        forgetWhenIdle();
        assertThat(one.teller.pay("p", 2, () -> one.ledger.add(2))).isEqualTo(3);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void forgetDeletesTheRecordInBothStores(boolean flushed) {
        one.idempotency().execute(ONCE, Long.class, () -> one.ledger.add(1));
        if (flushed) {
            forgetWhenIdle();
        }

        assertThat(other.idempotency().forget(ONCE)).isTrue();
        assertThat(other.idempotency().forget(ONCE)).isFalse();
        assertThat(pay(one)).isEqualTo(2);
    }

    long pay(Branch branch) {
        return call(() -> branch.teller.pay("p", 1, () -> branch.ledger.add(1)));
    }

    long throwAfterPaying(Exception failure) throws Exception {
        one.ledger.add(1);
        throw failure;
    }

    static <T> T call(Callable<T> call) {
        try {
            return call.call();
        } catch (Exception e) {
            throw Futures.rethrow(e);
        }
    }

    static long number(Branch branch, String query) {
        return new JdbcTemplate(branch.pool).queryForObject("select " + query, Long.class);
    }
}
