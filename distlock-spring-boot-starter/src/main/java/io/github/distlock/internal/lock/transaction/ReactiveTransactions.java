package io.github.distlock.internal.lock.transaction;

import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.SetupException;
import io.github.distlock.internal.lock.engine.DefaultLockHandle;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.reactive.TransactionContext;
import org.springframework.transaction.support.ResourceHolder;
import org.springframework.util.ReflectionUtils;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/** Finds a subscriber's transactions in its Reactor context. */
public final class ReactiveTransactions {

    private final Scheduler scheduler;
    private final Duration endTimeout;

    /** @param endTimeout how long a transaction may keep its locks when Spring does not report its end */
    public ReactiveTransactions(Scheduler scheduler, Duration endTimeout) {
        this.scheduler = scheduler;
        this.endTimeout = endTimeout;
    }

    /** The subscriber's transaction, if it has one. */
    public List<Transaction> open(ContextView subscriber) {
        TransactionContext context = subscriber.getOrDefault(TransactionContext.class, null);
        if (context != null
                && context.getResources().values().stream()
                                .filter(ReactiveTransactions::isInTransaction)
                                .count()
                        > 1) {
            throw new SetupException(
                    "A lock was asked for inside the transactions of two reactive managers, and only the inner one could keep it",
                    "Take the lock outside them");
        }
        ReactiveTransaction current = context == null ? null : current(context);
        return current == null ? List.of() : List.of(current.transaction());
    }

    /** They belong to the context, which a transaction shares with those that suspend it. */
    public @Nullable KeptLocks keptLocks(ContextView subscriber) {
        TransactionContext context = subscriber.getOrDefault(TransactionContext.class, null);
        return context == null ? null : keptLocks(context);
    }

    /**
     * A context under which every transaction that begins checks the handle. Spring tells its listeners nothing of the
     * subscriber, but it looks its transaction up in the context at each step, and before the commit too.
     *
     * @param callers the transactions that were open before the lock
     */
    public Context checking(Context context, DefaultLockHandle handle, List<Transaction> callers) {
        return new WatchedContext(context, value -> {
            ReactiveTransaction current = value instanceof TransactionContext found ? current(found) : null;
            if (current != null && !callers.contains(current.transaction())) {
                current.beginUnder(handle);
            }
        });
    }

    private @Nullable ReactiveTransaction current(TransactionContext context) {
        return ReactiveTransaction.of(
                context, () -> new ReactiveTransaction(context, keptLocks(context), scheduler, endTimeout));
    }

    /** R2DBC also binds a connection that has no transaction of its own, and only a protected method tells. */
    private static boolean isInTransaction(Object resource) {
        Method active = ReflectionUtils.findMethod(resource.getClass(), "isTransactionActive");
        return (active != null && active.trySetAccessible())
                ? Boolean.TRUE.equals(ReflectionUtils.invokeMethod(active, resource))
                : resource instanceof ResourceHolder;
    }

    private static KeptLocks keptLocks(TransactionContext context) {
        synchronized (context) {
            return (KeptLocks) context.getResources().computeIfAbsent(KeptLocks.class, key -> new KeptLocks());
        }
    }
}
