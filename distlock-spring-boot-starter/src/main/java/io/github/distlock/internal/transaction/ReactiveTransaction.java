package io.github.distlock.internal.transaction;

import io.github.distlock.internal.Attributes;
import io.github.distlock.internal.Scheduler;
import java.util.AbstractSet;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.Ordered;
import org.springframework.transaction.reactive.TransactionContext;
import org.springframework.transaction.reactive.TransactionSynchronization;
import reactor.core.publisher.Mono;

/** Follows one reactive transaction, and asks its hooks after its other synchronizations. */
final class ReactiveTransaction extends Transaction implements TransactionSynchronization {
    private final Set<TransactionHook> begun = new HashSet<>();
    private final TransactionContext context;
    private final List<R2dbcTransaction> sql;
    private final Scheduler scheduler;
    private final Consumer<Transaction> progress;

    /** @param progress told when it is suspended or resumed, begins to commit, and ends */
    ReactiveTransaction(
            TransactionContext context, Attributes shared, Scheduler scheduler, Consumer<Transaction> progress) {
        super(Kind.REACTIVE, context.isCurrentTransactionReadOnly(), shared);
        this.sql = TransactionManagers.R2DBC ? R2dbcTransaction.in(this, context.getResources()) : List.of();
        this.context = context;
        this.scheduler = scheduler;
        this.progress = progress;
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

    @Override
    public List<R2dbcTransaction> sql() {
        return sql;
    }

    @Override
    public Mono<Void> suspend() {
        return Mono.fromRunnable(() -> progress.accept(this));
    }

    @Override
    public Mono<Void> resume() {
        return Mono.fromRunnable(() -> {
            progress.accept(this);
            goLast();
        });
    }

    @Override
    public Mono<Void> beforeCommit(boolean readOnly) {
        prepareCommit();
        seal();
        progress.accept(this);
        return Mono.fromFuture(scheduler.offloaded(approve()), true).then();
    }

    @Override
    public Mono<Void> afterCompletion(int outcome) {
        return end(outcome == STATUS_COMMITTED);
    }

    private Mono<Void> end(boolean committed) {
        CompletableFuture<?> released = complete(committed);
        progress.accept(this);
        return Mono.fromFuture(scheduler.offloaded(released), true).then();
    }

    /** Each hook begins once, however often it is offered. */
    void offer(List<TransactionHook> hooks) {
        synchronized (begun) {
            begin(hooks.stream().filter(begun::add).toList());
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
