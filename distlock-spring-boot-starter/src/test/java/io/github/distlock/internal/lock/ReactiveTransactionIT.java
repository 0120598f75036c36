package io.github.distlock.internal.lock;

import static io.github.distlock.testing.Conditions.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.distlock.lock.LockLostException;
import io.github.distlock.lock.LockOptions;
import io.r2dbc.spi.ConnectionFactories;
import io.r2dbc.spi.ConnectionFactory;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.r2dbc.connection.R2dbcTransactionManager;
import org.springframework.r2dbc.core.DatabaseClient;
import org.springframework.transaction.reactive.TransactionalEventPublisher;
import org.springframework.transaction.reactive.TransactionalOperator;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.util.context.Context;

class ReactiveTransactionIT extends OnR2dbc {
    @Test
    void aHundredUpdatesInTheCallersTransactionsLoseNone() {
        Flux.range(0, 100)
                .flatMap(
                        i -> transaction.transactional(work.mono(increment)).subscribeOn(Schedulers.boundedElastic()),
                        8)
                .blockLast();
        assertThat(read.block()).isEqualTo(100);
        assertThat(redis.keys("lock:*")).isEmpty();
    }

    @Test
    void aLockInsideTheTransactionsOfTwoManagersIsRefused() {
        ConnectionFactory second = ConnectionFactories.get("r2dbc:h2:mem:///" + UUID.randomUUID());
        TransactionalOperator inner = TransactionalOperator.create(new R2dbcTransactionManager(second));
        assertThatThrownBy(transaction.transactional(inner.transactional(work.mono(increment)))::block)
                .hasMessageContaining("two reactive managers");

        Mono<Void> plainRead = DatabaseClient.create(second).sql("select 1").then();
        assertThat(transaction
                        .transactional(plainRead.then(work.mono(increment)))
                        .block())
                .isOne();
        assertThat(work.mono(transaction.transactional(inner.transactional(increment)))
                        .block())
                .isEqualTo(2);
        assertThat(transaction
                        .transactional(inner.transactional(plainRead).then(work.mono(increment)))
                        .block())
                .isEqualTo(3);
    }

    @Test
    void callsInOneTransactionTakeTurnsUnderOneGrant() {
        List<Long> tokens = transaction
                .transactional(Flux.range(0, 20)
                        .flatMap(i -> work.flux(increment.then(token).flux())))
                .collectList()
                .block();
        assertThat(tokens).hasSize(20).containsOnly(tokens.get(0));
        assertThat(read.block()).isEqualTo(20);
        assertThat(redis.keys("lock:*")).isEmpty();
    }

    @Test
    void aNewTransactionInsideSharesTheKeptLockAndChecksIt() {
        Mono<?> inner = apart.transactional(work.mono(increment).then(lose));
        assertRollsBack(transaction.transactional(work.mono(token).then(inner)));
    }

    @ParameterizedTest
    @ValueSource(strings = {"caller's", "annotated", "operator", "new inside the caller's", "under two locks"})
    void rollsBackWhenTheLockIsLost(String whose) {
        Mono<?> losing = increment.then(lose);
        assertRollsBack(
                switch (whose) {
                    case "caller's" ->
                        transaction.transactional(work.mono(increment).then(lose));
                    case "annotated" -> work.transactional(losing);
                    case "operator" ->
                        work.mono(transaction.transactional(losing).contextWrite(Context.of("own", "value")));
                    case "under two locks" -> work.mono(work.other(transaction.transactional(losing)));
                    default -> transaction.transactional(work.mono(apart.transactional(losing)));
                });
    }

    @Test
    void rollsBackWhenTheStoreIsSilent() {
        assertRollsBack(work.transactional(increment.doOnNext(n -> redis.freeze())));
    }

    @Test
    void theCheckComesAfterBeforeCommitListenersEvenAfterASuspension() {
        Mono<Void> listener = new TransactionalEventPublisher(app.context()).publishEvent(new BeforeCommit(lose));
        assertRollsBack(work.transactional(increment.then(listener)));
        assertRollsBack(transaction.transactional(work.mono(increment).then(listener)));
        assertRollsBack(transaction.transactional(
                work.mono(increment).then(apart.transactional(read)).then(listener)));
    }

    @Test
    void aLossAfterTheCommitKeepsTheResult(CapturedOutput log) {
        assertThat(work.mono(transaction.transactional(increment).delayUntil(n -> lose))
                        .block())
                .isOne();
        assertThat(log).contains("had committed");
    }

    @Test
    void blockingCodesTransactionRollsBackOnceTheLossIsKnown() {
        LockOptions key = LockOptions.key("k");
        Mono<?> losing = increment.doOnNext(n -> app.locks().forceRelease(key));
        assertThatThrownBy(() -> app.locks()
                        .run(
                                key,
                                lock -> transaction
                                        .transactional(losing.delayUntil(n -> Mono.fromRunnable(() -> eventually(
                                                () -> assertThat(lock.isHeld()).isFalse()))))
                                        .block()))
                .isInstanceOf(LockLostException.class);
        assertThat(read.block()).isZero();
    }
}
