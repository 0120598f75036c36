package io.github.distlock.internal.lock;

import static io.github.distlock.testing.Conditions.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.distlock.lock.DistributedLock;
import io.github.distlock.lock.LockHandle;
import io.github.distlock.lock.LockLostException;
import io.github.distlock.lock.LockOptions;
import io.github.distlock.testing.App;
import io.github.distlock.testing.OnRedis;
import io.github.distlock.testing.Timers;
import io.r2dbc.spi.ConnectionFactories;
import io.r2dbc.spi.ConnectionFactory;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.context.annotation.Bean;
import org.springframework.r2dbc.connection.R2dbcTransactionManager;
import org.springframework.r2dbc.core.DatabaseClient;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.event.TransactionPhase;
import org.springframework.transaction.event.TransactionalEventListener;
import org.springframework.transaction.reactive.GenericReactiveTransaction;
import org.springframework.transaction.reactive.TransactionSynchronizationManager;
import org.springframework.transaction.reactive.TransactionalEventPublisher;
import org.springframework.transaction.reactive.TransactionalOperator;
import org.springframework.transaction.support.DefaultTransactionDefinition;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.Schedulers;
import reactor.util.context.Context;

class ReactiveTransactionTest extends OnRedis {
    private final Mono<Object> lose = Mono.fromRunnable(
            () -> assertThat(redis.call("DEL", "lock:k")).as("still held").isEqualTo(1L));
    private final Mono<Long> token = Mono.deferContextual(
            context -> Mono.just(context.get(LockHandle.class).fencingToken()));

    private final Timers timers = new Timers("ReactiveTransaction");
    private App app;
    private SlowManager manager;
    private Work work;
    private TransactionalOperator transaction;
    private TransactionalOperator apart;
    private Mono<Integer> read;
    private Mono<Integer> increment;

    @BeforeEach
    void start() {
        app = app(Work.class, Database.class, timers, "distlock.lock.watchdog-timeout=1h");
        work = app.get(Work.class);
        manager = app.get(SlowManager.class);
        transaction = TransactionalOperator.create(manager);
        apart = TransactionalOperator.create(
                manager, new DefaultTransactionDefinition(TransactionDefinition.PROPAGATION_REQUIRES_NEW));
        DatabaseClient database = DatabaseClient.create(app.get(ConnectionFactory.class));
        database.sql("create table counter as select 0 as n").then().block();
        read = database.sql("select n from counter").mapValue(Integer.class).one();
        increment = read.publishOn(Schedulers.boundedElastic())
                .flatMap(n ->
                        database.sql("update counter set n = " + (n + 1)).then().thenReturn(n + 1));
    }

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
    void aRollbackAndACancelRelease() {
        assertThatThrownBy(
                        transaction.transactional(work.mono(increment).then(Mono.error(new Exception("own"))))::block)
                .hasRootCauseMessage("own");
        assertThat(redis.keys("lock:*")).isEmpty();
        Disposable running = transaction
                .transactional(Flux.merge(work.mono(Mono.never()), work.mono(increment)))
                .subscribe();
        eventually(() -> assertThat(redis.keys("lock:*")).containsExactly("lock:k"));
        running.dispose();
        awaitNoLocks();
        app.awaitIdle();
        assertThat(read.block()).isZero();
    }

    @Test
    void aCancelledCallKeepsItsLockUntilTheTransactionEnds() {
        Flux<Integer> endless = work.flux(increment.concatWith(Mono.never()));
        assertThat(transaction
                        .transactional(endless.next().then(Mono.fromSupplier(() -> redis.keys("lock:*"))))
                        .block())
                .containsExactly("lock:k");
        assertThat(read.block()).isOne();
        awaitNoLocks();
    }

    @Test
    void aCancelDuringTheCommitKeepsTheLockUntilThatEnds() {
        Sinks.Empty<Void> reply = Sinks.empty();
        manager.beforeCommit = reply.asMono();
        Disposable call = work.transactional(increment).subscribe();
        eventually(() -> assertThat(reply.currentSubscriberCount()).isOne());
        call.dispose();
        assertThat(app.locks().tryAcquire(LockOptions.key("k").waitTime(Duration.ofMillis(200))))
                .isEmpty();
        reply.tryEmitEmpty();
        awaitNoLocks();
        assertThat(read.block()).isOne();
    }

    @Test
    void aTransactionThatIsCancelledWhileSuspendedLetsGoOfItsLock() {
        Sinks.Empty<Void> connection = Sinks.empty();
        Disposable call = transaction
                .transactional(work.mono(read)
                        .doOnNext(n -> manager.beforeBegin = connection.asMono())
                        .then(apart.transactional(read)))
                .subscribe();
        eventually(() -> assertThat(connection.currentSubscriberCount()).isOne());
        call.dispose();
        timers.fireHeld();
        awaitNoLocks();
    }

    @Test
    void aTransactionThatWasOnlyTakenForCancelledRollsBack() {
        assertRollsBack(transaction.transactional(
                work.mono(increment).then(apart.transactional(read)).doOnNext(n -> timers.fireHeld())));
        assertThat(transaction
                        .transactional(work.mono(increment).delayUntil(n -> apart.transactional(read)))
                        .block())
                .isOne();
        assertThat(timers.isHolding()).isFalse();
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

    private void assertRollsBack(Mono<?> call) {
        assertThatThrownBy(call::block).isInstanceOf(LockLostException.class);
        assertThat(read.block()).isZero();
    }

    record BeforeCommit(Mono<?> step) {}

    /** H2 answers at once, which a database on the network does not. */
    static class SlowManager extends R2dbcTransactionManager {
        volatile Mono<?> beforeBegin = Mono.empty();
        volatile Mono<?> beforeCommit = Mono.empty();

        SlowManager(ConnectionFactory connections) {
            super(connections);
        }

        @Override
        protected Mono<Void> doBegin(
                TransactionSynchronizationManager context, Object transaction, TransactionDefinition definition) {
            return beforeBegin.then(super.doBegin(context, transaction, definition));
        }

        @Override
        protected Mono<Void> doCommit(TransactionSynchronizationManager context, GenericReactiveTransaction status) {
            return beforeCommit.then(Mono.defer(() -> super.doCommit(context, status)));
        }
    }

    @EnableTransactionManagement(proxyTargetClass = true)
    static class Database {
        @Bean
        ConnectionFactory connections() {
            return ConnectionFactories.get("r2dbc:h2:mem:///" + UUID.randomUUID() + "?options=DB_CLOSE_DELAY=-1");
        }

        @Bean
        SlowManager manager(ConnectionFactory connections) {
            return new SlowManager(connections);
        }

        @TransactionalEventListener(phase = TransactionPhase.BEFORE_COMMIT)
        void before(BeforeCommit event) {
            event.step().subscribe();
        }
    }

    static class Work {
        @DistributedLock(key = "'k'", waitTime = "60s")
        public <T> Mono<T> mono(Mono<T> work) {
            return work;
        }

        @DistributedLock(key = "'k'", waitTime = "60s")
        public <T> Flux<T> flux(Flux<T> work) {
            return work;
        }

        @DistributedLock(key = "'other'")
        public <T> Mono<T> other(Mono<T> work) {
            return work;
        }

        @DistributedLock(key = "'k'", waitTime = "60s")
        @Transactional
        public <T> Mono<T> transactional(Mono<T> work) {
            return work;
        }
    }
}
