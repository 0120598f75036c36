package io.github.distlock.internal.lock.transaction;

import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.lock.engine.DefaultLockHandle;
import java.time.Duration;
import java.util.AbstractSet;
import java.util.HashSet;
import java.util.Iterator;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.Ordered;
import org.springframework.transaction.reactive.TransactionContext;
import org.springframework.transaction.reactive.TransactionSynchronization;
import reactor.core.publisher.Mono;

/** Follows one reactive transaction, and checks its locks after its other synchronizations. */
final class ReactiveTransaction implements TransactionSynchronization {

    private final Transaction transaction = new Transaction();
    private final Set<DefaultLockHandle> handles = new HashSet<>();
    private final TransactionContext context;
    private final Scheduler scheduler;
    private final EndTimer endTimer;

    ReactiveTransaction(TransactionContext context, KeptLocks keptLocks, Scheduler scheduler, Duration endTimeout) {
        this.context = context;
        this.scheduler = scheduler;
        this.endTimer = new EndTimer(transaction, keptLocks, scheduler, endTimeout);
    }

    /** The one that follows the context's transaction, which is made if there is none yet. Null outside a transaction. */
    static @Nullable ReactiveTransaction of(TransactionContext context, Supplier<ReactiveTransaction> create) {
        synchronized (context) {
            Set<TransactionSynchronization> synchronizations = context.getSynchronizations();
            if (synchronizations instanceof EndingWith known) {
                return known.last;
            }
            if (!context.isActualTransactionActive() || synchronizations == null) {
                return null;
            }
            ReactiveTransaction found = create.get();
            synchronizations.add(new AtCommit(found));
            found.goLast();
            return found;
        }
    }

    Transaction transaction() {
        return transaction;
    }

    @Override
    public Mono<Void> suspend() {
        return Mono.fromRunnable(endTimer::restart);
    }

    @Override
    public Mono<Void> resume() {
        return Mono.fromRunnable(() -> {
            endTimer.restart();
            goLast();
        });
    }

    @Override
    public Mono<Void> beforeCommit(boolean readOnly) {
        synchronized (this) {
            // A cancel does not stop a commit that has begun, so it must not release the locks around it.
            for (DefaultLockHandle handle : handles) {
                DefaultLockHandle own = handle.reenter();
                if (!transaction.join(handle, committed -> own.release())) {
                    own.release();
                }
            }
        }
        transaction.seal();
        endTimer.restart();
        return Mono.fromFuture(scheduler.offloaded(transaction.check()), true).then();
    }

    @Override
    public Mono<Void> afterCompletion(int outcome) {
        return end(outcome == STATUS_COMMITTED);
    }

    private Mono<Void> end(boolean committed) {
        CompletableFuture<?> released = transaction.end(committed);
        endTimer.restart();
        return Mono.fromFuture(scheduler.offloaded(released), true).then();
    }

    synchronized void beginUnder(DefaultLockHandle handle) {
        if (handles.add(handle)) {
            transaction.beginUnder(handle, context.isCurrentTransactionReadOnly());
        }
    }

    /** No order comes after a {@code BEFORE_COMMIT} listener's default, but among equals Spring keeps the set's. */
    private void goLast() {
        synchronized (context) {
            Set<TransactionSynchronization> others = context.getSynchronizations();
            if (others != null) {
                context.setSynchronizations(new EndingWith(others, this));
            }
        }
    }

    /** Comes first, since Spring calls no more synchronizations once one of them has failed after the commit. */
    private record AtCommit(ReactiveTransaction followed) implements TransactionSynchronization, Ordered {

        @Override
        public int getOrder() {
            return HIGHEST_PRECEDENCE;
        }

        @Override
        public Mono<Void> afterCommit() {
            return followed.end(true);
        }
    }

    private static final class EndingWith extends AbstractSet<TransactionSynchronization> {

        private final Set<TransactionSynchronization> others;
        private final ReactiveTransaction last;

        EndingWith(Set<TransactionSynchronization> others, ReactiveTransaction last) {
            this.others = others;
            this.last = last;
        }

        @Override
        public boolean add(TransactionSynchronization synchronization) {
            return synchronization != last && others.add(synchronization);
        }

        @Override
        public Iterator<TransactionSynchronization> iterator() {
            return Stream.concat(others.stream(), Stream.of(last)).iterator();
        }

        @Override
        public int size() {
            return others.size() + 1;
        }
    }
}
