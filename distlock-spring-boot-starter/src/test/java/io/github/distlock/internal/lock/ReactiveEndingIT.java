package io.github.distlock.internal.lock;

import static io.github.distlock.testing.Conditions.eventually;
import static io.github.distlock.testing.Conditions.finish;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.distlock.lock.LockBusyException;
import io.github.distlock.lock.LockHandle;
import io.github.distlock.lock.LockOptions;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.springframework.transaction.reactive.TransactionSynchronization;
import org.springframework.transaction.reactive.TransactionSynchronizationManager;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

/** Reactive transactions that are cancelled or fail, whose end Spring does not always report. */
class ReactiveEndingIT extends OnR2dbc {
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
        Sinks.Empty<Void> reply = cancelDuringTheCommit();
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
    void aTransactionWhoseLockWasBusyIsNeverTakenForCancelled() {
        try (LockHandle other = app.locks().acquire(LockOptions.key("other"))) {
            transaction
                    .transactional(work.other(read)
                            .onErrorComplete(LockBusyException.class)
                            .then(apart.transactional(read))
                            .doOnNext(n -> timers.fireHeld())
                            .then(increment))
                    .block();
        }
        assertThat(read.block()).isOne();
    }

    @Test
    void anAfterCommitCallbackThatFailsLeavesNoLock() {
        Mono<?> failing = TransactionSynchronizationManager.forCurrentTransaction()
                .doOnNext(current -> current.registerSynchronization(new TransactionSynchronization() {
                    @Override
                    public Mono<Void> afterCommit() {
                        return Mono.error(new IllegalStateException("own"));
                    }
                }));
        for (Mono<?> call : List.of(
                work.transactional(increment.then(failing)),
                transaction.transactional(work.mono(increment).then(failing)))) {
            assertThatThrownBy(call::block).isInstanceOf(RuntimeException.class);
            assertThat(redis.keys("lock:*")).isEmpty();
        }
        assertThat(read.block()).isEqualTo(2);
    }

    @Test
    void aCommitThatNeverEndsKeepsItsLockForOneLease() {
        cancelDuringTheCommit();
        timers.fireHeld();
        awaitNoLocks();
    }

    @Test
    void aCommitThatNeverEndsDoesNotHideALaterOneFromTheCallAroundBoth() {
        Sinks.Empty<Void> reply = Sinks.empty();
        Sinks.Empty<Void> cancel = Sinks.empty();
        Sinks.Empty<Void> goOn = Sinks.empty();
        manager.beforeCommit = reply.asMono();
        CompletableFuture<Integer> call = work.other(work.transactional(read)
                        .takeUntilOther(cancel.asMono())
                        .then(goOn.asMono())
                        .then(transaction.transactional(increment))
                        .doOnNext(
                                n -> assertThat(redis.call("DEL", "lock:other")).isEqualTo(1L)))
                .toFuture();
        eventually(() -> assertThat(reply.currentSubscriberCount()).isOne());
        cancel.tryEmitEmpty();
        timers.fireHeld();
        eventually(() -> assertThat(redis.keys("lock:k")).isEmpty());
        manager.beforeCommit = Mono.empty();
        goOn.tryEmitEmpty();

        assertThat(finish(call)).isOne();
    }

    /** Gives the reply that the commit is still waiting for. */
    private Sinks.Empty<Void> cancelDuringTheCommit() {
        Sinks.Empty<Void> reply = Sinks.empty();
        manager.beforeCommit = reply.asMono();
        Disposable call = work.transactional(increment).subscribe();
        eventually(() -> assertThat(reply.currentSubscriberCount()).isOne());
        call.dispose();
        return reply;
    }
}
