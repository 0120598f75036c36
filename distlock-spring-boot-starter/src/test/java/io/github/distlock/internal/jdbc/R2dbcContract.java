package io.github.distlock.internal.jdbc;

import static io.github.distlock.testing.Conditions.eventually;
import static io.github.distlock.testing.Conditions.finish;
import static io.github.distlock.testing.Conditions.inThread;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.distlock.internal.lock.commit.EndTimer;
import io.github.distlock.lock.DistributedLock;
import io.github.distlock.lock.LockLostException;
import io.github.distlock.lock.LockOptions;
import io.github.distlock.lock.OnBusy;
import io.github.distlock.lock.StaleSnapshotException;
import io.github.distlock.testing.App;
import io.github.distlock.testing.RedisProcess;
import io.github.distlock.testing.SqlServer;
import io.github.distlock.testing.Timers;
import io.r2dbc.pool.ConnectionPool;
import io.r2dbc.pool.ConnectionPoolConfiguration;
import io.r2dbc.spi.ConnectionFactories;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.r2dbc.connection.R2dbcTransactionManager;
import org.springframework.r2dbc.core.DatabaseClient;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.reactive.TransactionalOperator;
import org.springframework.transaction.support.DefaultTransactionDefinition;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;

/** A reactive instance beside the two on JDBC. */
abstract class R2dbcContract extends OnBank {
    private final Timers timers = new Timers(EndTimer.TRANSACTION_END);
    private ConnectionPool pool;
    private App app;
    private Work work;
    private R2dbcTransactionManager manager;
    private Mono<Long> read;
    private Mono<Long> addTen;

    R2dbcContract(RedisProcess redis, SqlServer database) {
        super(redis, database, false);
    }

    @BeforeAll
    void start() {
        String url = database.url().contains(":postgresql:")
                ? "r2dbc:postgresql://test@127.0.0.1:%d/postgres"
                : "r2dbc:mariadb://root@127.0.0.1:%d/bank";
        pool = new ConnectionPool(
                ConnectionPoolConfiguration.builder(ConnectionFactories.get(url.formatted(database.port())))
                        .initialSize(0)
                        .maxSize(2)
                        .build());
        manager = new R2dbcTransactionManager(pool);
        app = new App(redis, timers, Bank.Advice.class, App.bean(R2dbcTransactionManager.class, manager), Work.class);
        work = app.get(Work.class);
        DatabaseClient client = DatabaseClient.create(pool);
        read = client.sql("select balance from account").mapValue(Long.class).one();
        addTen = read.flatMap(n ->
                client.sql("update account set balance = " + (n + 10)).then().thenReturn(n + 10));
    }

    @AfterAll
    void stop() {
        app.close();
        pool.dispose();
    }

    @ParameterizedTest
    @ValueSource(strings = {"own", "caller's", "read-only", "blocking"})
    void aTransactionReadsOnlyAfterAPausedHolderHasEnded(String kind) {
        Paused<Long> first = pauseInCommit(one, () -> one.teller.fenced("k", () -> one.ledger.add(1)));
        Future<Long> second = inThread(() -> switch (kind) {
            case "own" -> work.transactional(addTen).block();
            case "caller's" ->
                transaction(definition -> {}).transactional(work.locked(addTen)).block();
            case "read-only" ->
                work.locked(transaction(definition -> definition.setReadOnly(true))
                                        .transactional(read))
                                .block()
                        + 10;
            default ->
                app.locks()
                        .execute(
                                LockOptions.key("k").waitTime(ofSeconds(60)),
                                lock -> transaction(definition -> {})
                                        .transactional(addTen)
                                        .block());
        });
        database.awaitWaiting(1);
        first.commit();

        assertThat(finish(second)).isEqualTo(11);
    }

    @Test
    void aHolderThatWasOvertakenRunsNoStatement() {
        one.teller.fenced("k", () -> 0);
        database.jdbc().update("update distlock_fence set token = ?", Long.MAX_VALUE);

        assertThatThrownBy(() -> work.transactional(addTen.onErrorReturn(0L)).block())
                .isInstanceOf(LockLostException.class);

        assertThat(balance()).isZero();
    }

    @Test
    void aSnapshotThatIsOlderThanARivalsCommitIsRefused() {
        TransactionalOperator snapshot = transaction(
                definition -> definition.setIsolationLevel(TransactionDefinition.ISOLATION_REPEATABLE_READ));
        Mono<Long> rival =
                Mono.defer(() -> Mono.fromFuture(inThread(() -> one.teller.fenced("k", () -> one.ledger.add(1)))));

        assertThatThrownBy(() -> snapshot.transactional(read.then(rival).then(work.locked(addTen)))
                        .block())
                .isInstanceOf(StaleSnapshotException.class);

        assertThat(snapshot.transactional(read.then(work.locked(addTen))).block())
                .isEqualTo(11);
    }

    @Test
    void aCallersTransactionGoesOnAfterABusyRow() {
        Paused<Integer> frozen = pauseInCommit(one, () -> one.teller.fenced("k", () -> 0));

        assertThat(transaction(definition -> {})
                        .transactional(work.skipping(Mono.just(-1L)).switchIfEmpty(addTen))
                        .block())
                .isEqualTo(10);

        frozen.commit();
        assertThat(balance()).isEqualTo(10);
    }

    @Test
    void aNewTransactionDoesNotWaitForTheOuterOneAndAReaderNotForTheFullPool() {
        Mono<Long> reader = transaction(definition -> {
                    definition.setPropagationBehavior(TransactionDefinition.PROPAGATION_REQUIRES_NEW);
                    definition.setReadOnly(true);
                })
                .transactional(read);

        assertThat(work.transactional(read.then(apart().transactional(addTen)).then(reader))
                        .block())
                .isEqualTo(10);
    }

    @Test
    void aTransactionThatIsCancelledWhileSuspendedDoesNotKeepTheRow() {
        CompletableFuture<Boolean> suspended = new CompletableFuture<>();
        Mono<Object> endless = Mono.never().doOnSubscribe(subscription -> suspended.complete(true));
        Disposable call = work.transactional(addTen.then(transaction(definition ->
                                definition.setPropagationBehavior(TransactionDefinition.PROPAGATION_NOT_SUPPORTED))
                        .transactional(endless)))
                .subscribe();
        finish(suspended);
        call.dispose();

        Future<Long> next = inThread(() -> one.teller.fenced("k", () -> one.ledger.add(1)));
        eventually(() -> {
            timers.fireHeld();
            assertThat(next).isDone();
        });

        assertThat(finish(next)).isOne();
        // Spring may never give that connection back.
        stop();
        start();
    }

    private TransactionalOperator apart() {
        return transaction(
                definition -> definition.setPropagationBehavior(TransactionDefinition.PROPAGATION_REQUIRES_NEW));
    }

    private TransactionalOperator transaction(Consumer<DefaultTransactionDefinition> settings) {
        DefaultTransactionDefinition definition = new DefaultTransactionDefinition();
        settings.accept(definition);
        return TransactionalOperator.create(manager, definition);
    }

    static class Work {
        @DistributedLock(key = "'k'", waitTime = "60s")
        public <T> Mono<T> locked(Mono<T> work) {
            return work;
        }

        @DistributedLock(key = "'k'", waitTime = "0s", onBusy = OnBusy.SKIP)
        public <T> Mono<T> skipping(Mono<T> work) {
            return work;
        }

        @DistributedLock(key = "'k'", waitTime = "60s")
        @Transactional
        public <T> Mono<T> transactional(Mono<T> work) {
            return work;
        }
    }
}
