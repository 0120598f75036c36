package io.github.distlock.internal.lock;

import java.util.AbstractSet;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.Ordered;
import org.springframework.transaction.reactive.TransactionContext;
import org.springframework.transaction.reactive.TransactionSynchronization;
import reactor.core.publisher.Mono;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/** Follows one reactive transaction, and checks its locks after its other synchronizations. */
final class ReactiveTransaction implements TransactionSynchronization {

    private final Transaction transaction = new Transaction();
    private final Set<Handle> handles = new HashSet<>();
    private final TransactionContext context;
    private final LockEngine engine;
    private final EndTimer endTimer;

    private ReactiveTransaction(TransactionContext context, LockEngine engine) {
        this.context = context;
        this.engine = engine;
        this.endTimer = new EndTimer(transaction, keptLocks(context), engine);
    }

    /** The subscriber's transaction, if it has one. */
    static List<Transaction> open(ContextView subscriber, LockEngine engine) {
        TransactionContext context = subscriber.getOrDefault(TransactionContext.class, null);
        ReactiveTransaction current = context == null ? null : current(context, engine);
        return current == null ? List.of() : List.of(current.transaction);
    }

    /** They belong to the context, which a transaction shares with those that suspend it. */
    static @Nullable KeptLocks keptLocks(ContextView subscriber) {
        TransactionContext context = subscriber.getOrDefault(TransactionContext.class, null);
        return context == null ? null : keptLocks(context);
    }

    /**
     * A context under which every transaction that begins checks the handle. Spring tells its listeners nothing of the
     * subscriber, but it looks its transaction up in the context at each step, and before the commit too.
     *
     * @param callers the transactions that were open before the lock
     */
    static Context checking(Context context, Handle handle, List<Transaction> callers, LockEngine engine) {
        return new WatchedContext(context, value -> {
            ReactiveTransaction current = value instanceof TransactionContext found ? current(found, engine) : null;
            if (current != null && !callers.contains(current.transaction)) {
                current.beginUnder(handle);
            }
        });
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
            for (Handle handle : handles) {
                Transaction.Ending unpin = handle.pin();
                if (!transaction.join(handle, unpin)) {
                    unpin.after(false);
                }
            }
        }
        transaction.seal();
        endTimer.restart();
        return Mono.fromFuture(engine.scheduler.offloaded(transaction.check()), true)
                .then();
    }

    @Override
    public Mono<Void> afterCompletion(int outcome) {
        return end(outcome == STATUS_COMMITTED);
    }

    private Mono<Void> end(boolean committed) {
        CompletableFuture<?> released = transaction.end(committed);
        endTimer.restart();
        return Mono.fromFuture(engine.scheduler.offloaded(released), true).then();
    }

    private static @Nullable ReactiveTransaction current(TransactionContext context, LockEngine engine) {
        synchronized (context) {
            Set<TransactionSynchronization> synchronizations = context.getSynchronizations();
            if (synchronizations instanceof EndingWith known) {
                return known.last;
            }
            if (!context.isActualTransactionActive() || synchronizations == null) {
                return null;
            }
            ReactiveTransaction found = new ReactiveTransaction(context, engine);
            synchronizations.add(new AtCommit(found));
            found.goLast();
            return found;
        }
    }

    private static KeptLocks keptLocks(TransactionContext context) {
        synchronized (context) {
            return (KeptLocks) context.getResources().computeIfAbsent(KeptLocks.class, key -> new KeptLocks());
        }
    }

    private synchronized void beginUnder(Handle handle) {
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
