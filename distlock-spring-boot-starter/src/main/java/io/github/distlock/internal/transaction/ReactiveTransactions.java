package io.github.distlock.internal.transaction;

import io.github.distlock.internal.Attributes;
import io.github.distlock.internal.Scheduler;
import java.lang.reflect.Method;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.reactive.TransactionContext;
import org.springframework.transaction.support.ResourceHolder;
import org.springframework.util.ReflectionUtils;
import reactor.core.publisher.Mono;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/**
 * Finds a subscriber's transactions in its Reactor context.
 *
 * @param progress told of a transaction when that is suspended or resumed, begins to commit, and ends. After any of the first three Spring may never report the end
 */
public record ReactiveTransactions(Scheduler scheduler, Consumer<Transaction> progress) {
    /** The subscriber's transaction, if it has one. */
    public List<Transaction> open(ContextView subscriber) {
        TransactionContext context = subscriber.getOrDefault(TransactionContext.class, null);
        ReactiveTransaction current = context == null ? null : current(context);
        return current == null ? List.of() : List.of(current);
    }

    /** Runs a step that may block on the connection of the transaction that {@link #open} gave, if there is one. */
    public Mono<Void> betweenStatements(List<Transaction> open, Runnable step) {
        return !open.isEmpty()
                        && open.get(0) instanceof ReactiveTransaction own
                        && !own.sql().isEmpty()
                ? own.sql().get(0).between(step)
                : Mono.fromRunnable(step);
    }

    /** Whether it is also in a transaction of another manager, which cannot be followed. */
    public boolean isInSeveral(ContextView subscriber) {
        TransactionContext context = subscriber.getOrDefault(TransactionContext.class, null);
        return context != null
                && context.getResources().values().stream()
                                .filter(ReactiveTransactions::isInTransaction)
                                .count()
                        > 1;
    }

    /** As {@link Transactions#shared}. It belongs to the context, which a transaction shares with those that suspend it. */
    public @Nullable Attributes shared(ContextView subscriber) {
        TransactionContext context = subscriber.getOrDefault(TransactionContext.class, null);
        return context == null ? null : shared(context);
    }

    /**
     * A context under which the hooks join every transaction that begins. Spring tells its listeners nothing of the
     * subscriber, but it looks its transaction up in the context at each step, and before the commit too.
     *
     * @param callers the transactions that were open before
     */
    public Context withHooks(Context context, TransactionHook.Source hooks, List<Transaction> callers) {
        return new WatchedContext(context, value -> {
            ReactiveTransaction current = value instanceof TransactionContext found ? current(found) : null;
            if (current != null && !callers.contains(current)) {
                current.offer(hooks.hooks());
            }
        });
    }

    private @Nullable ReactiveTransaction current(TransactionContext context) {
        return ReactiveTransaction.of(
                context, () -> new ReactiveTransaction(context, shared(context), scheduler, progress));
    }

    /** R2DBC also binds a connection that has no transaction of its own, and only a protected method tells. */
    static boolean isInTransaction(Object resource) {
        Method active = ReflectionUtils.findMethod(resource.getClass(), "isTransactionActive");
        return (active != null && active.trySetAccessible())
                ? Boolean.TRUE.equals(ReflectionUtils.invokeMethod(active, resource))
                : resource instanceof ResourceHolder;
    }

    private static Attributes shared(TransactionContext context) {
        synchronized (context) {
            return (Attributes) context.getResources().computeIfAbsent(Attributes.class, key -> new Attributes());
        }
    }
}
