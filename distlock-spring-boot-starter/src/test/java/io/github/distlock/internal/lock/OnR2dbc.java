package io.github.distlock.internal.lock;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.distlock.internal.lock.commit.EndTimer;
import io.github.distlock.lock.DistributedLock;
import io.github.distlock.lock.LockHandle;
import io.github.distlock.lock.LockLostException;
import io.github.distlock.testing.App;
import io.github.distlock.testing.OnRedis;
import io.github.distlock.testing.Timers;
import io.r2dbc.spi.ConnectionFactories;
import io.r2dbc.spi.ConnectionFactory;
import java.util.UUID;
import org.junit.jupiter.api.BeforeEach;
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
import org.springframework.transaction.reactive.TransactionalOperator;
import org.springframework.transaction.support.DefaultTransactionDefinition;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** An application on R2DBC, with one counter. */
abstract class OnR2dbc extends OnRedis {
    final Mono<Object> lose = Mono.fromRunnable(
            () -> assertThat(redis.call("DEL", "lock:k")).as("still held").isEqualTo(1L));
    final Mono<Long> token = Mono.deferContextual(
            context -> Mono.just(context.get(LockHandle.class).fencingToken()));

    final Timers timers = new Timers(EndTimer.TRANSACTION_END);
    App app;
    SlowManager manager;
    Work work;
    TransactionalOperator transaction;
    TransactionalOperator apart;
    Mono<Integer> read;
    Mono<Integer> increment;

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

    void assertRollsBack(Mono<?> call) {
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

        @DistributedLock(key = "'other'", waitTime = "0s")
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
