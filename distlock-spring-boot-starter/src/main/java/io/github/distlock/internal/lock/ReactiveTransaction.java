package io.github.distlock.internal.lock;

import io.github.distlock.internal.Scheduler;
import java.util.AbstractSet;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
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
    private final Scheduler scheduler;

    private ReactiveTransaction(TransactionContext context, Scheduler scheduler) {
        this.context = context;
        this.scheduler = scheduler;
    }

    /** The subscriber's transaction, if it has one. */
    static List<Transaction> open(ContextView subscriber, Scheduler scheduler) {
        return subscriber
                .<TransactionContext>getOrEmpty(TransactionContext.class)
                .map(context -> current(context, scheduler))
                .map(current -> List.of(current.transaction))
                .orElse(List.of());
    }

    /** They belong to the context, which a transaction shares with those that suspend it. */
    static @Nullable KeptLocks keptLocks(ContextView subscriber) {
        TransactionContext context = subscriber.getOrDefault(TransactionContext.class, null);
        if (context == null) {
            return null;
        }
        synchronized (context) {
            return (KeptLocks) context.getResources().computeIfAbsent(KeptLocks.class, key -> new KeptLocks());
        }
    }

    /**
     * A context under which every transaction that begins checks the handle. Spring tells its listeners nothing of the
     * subscriber, but it looks its transaction up in the context at each step, and before the commit too.
     *
     * @param callers the transactions that were open before the lock
     */
    static Context checking(Context context, Handle handle, List<Transaction> callers, Scheduler scheduler) {
        return new WatchedContext(context, value -> {
            ReactiveTransaction current = value instanceof TransactionContext found ? current(found, scheduler) : null;
            if (current != null && !callers.contains(current.transaction)) {
                current.beginUnder(handle);
            }
        });
    }

    @Override
    public Mono<Void> resume() {
        return Mono.fromRunnable(this::goLast);
    }

    @Override
    public Mono<Void> beforeCommit(boolean readOnly) {
        transaction.seal();
        return Mono.fromFuture(scheduler.offloaded(transaction.check()), true).then();
    }

    @Override
    public Mono<Void> afterCompletion(int outcome) {
        return Mono.fromFuture(scheduler.offloaded(transaction.end(outcome == STATUS_COMMITTED)), true)
                .then();
    }

    private static @Nullable ReactiveTransaction current(TransactionContext context, Scheduler scheduler) {
        synchronized (context) {
            if (context.getSynchronizations() instanceof EndingWith known) {
                return known.last;
            }
            if (!context.isActualTransactionActive() || context.getSynchronizations() == null) {
                return null;
            }
            ReactiveTransaction found = new ReactiveTransaction(context, scheduler);
            found.goLast();
            return found;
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
