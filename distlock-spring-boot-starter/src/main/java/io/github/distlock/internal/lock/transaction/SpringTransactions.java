package io.github.distlock.internal.lock.transaction;

import io.github.distlock.internal.Warnings;
import io.github.distlock.internal.jpa.Jpa;
import io.github.distlock.internal.method.AnnotatedMethod;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** The thread's transactions, in an application that has spring-tx. */
public final class SpringTransactions implements Transactions {

    private final @Nullable Jpa jpa;
    private final Warnings staleReads = new Warnings(SpringTransactions.class);

    public SpringTransactions(boolean refreshesEntities) {
        this.jpa = refreshesEntities ? new Jpa() : null;
    }

    @Override
    public List<Transaction> open() {
        return ThreadTransaction.open();
    }

    @Override
    public @Nullable KeptLocks keptLocks() {
        return ThreadTransaction.keptLocks();
    }

    @Override
    public void warnOfStaleReads(String method, boolean kept) {
        if (kept) {
            staleReads.warn(
                    method,
                    "took a lock inside an open transaction. The lock is kept until that ends, but what the transaction read earlier may be stale. Take the lock outside it if you can.");
        } else if (TransactionSynchronizationManager.isSynchronizationActive()
                && !TransactionSynchronizationManager.isActualTransactionActive()) {
            staleReads.warn(
                    method,
                    "took a lock inside a @Transactional scope with no transaction, such as SUPPORTS. A MyBatis session keeps its cache for the whole scope, so what it reads may be stale. Take the lock outside it if you can.");
        }
    }

    @Override
    public void refresh(String method) {
        if (jpa != null) {
            jpa.refresh(method);
        }
    }

    @Override
    public Participation participation() {
        return ThreadTransaction.undeclared();
    }

    @Override
    public Supplier<Participation> participation(AnnotatedMethod method) {
        return DeclaredTransaction.of(method)::participation;
    }
}
