package io.github.distlock.internal.transaction;

import io.github.distlock.internal.Attributes;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** The thread's transactions, in an application that has spring-tx. */
public final class ThreadTransactions implements Transactions {
    @Override
    public List<Transaction> open() {
        var unused = ThreadTransaction.synchronizing();
        return ThreadTransaction.innermost() == null
                ? List.of()
                : ThreadTransaction.all()
                        .filter(ThreadTransaction::isOpen)
                        .map(Transaction.class::cast)
                        .toList();
    }

    @Override
    public @Nullable Attributes shared() {
        ThreadTransaction innermost = ThreadTransaction.innermost();
        return innermost == null ? null : innermost.shared();
    }

    @Override
    public boolean isInEmptyScope() {
        return TransactionSynchronizationManager.isSynchronizationActive()
                && !TransactionSynchronizationManager.isActualTransactionActive();
    }

    /** A transaction with no synchronization counts if it is a database's, not a broker's. */
    @Override
    public Participation participation() {
        Optional<ThreadTransaction> callers = ThreadTransaction.synchronizing()
                .or(() -> ThreadTransaction.all()
                        .filter(each -> each.isOnDatabase() && each.isOpen())
                        .findFirst());
        return new Participation(Participation.Kind.FREE, callers.orElse(null));
    }

    @Override
    public Supplier<Participation> participation(Method method, Class<?> beanClass, BeanFactory beans) {
        DeclaredTransaction declared = DeclaredTransaction.of(method, beanClass, beans);
        return () -> declared.participation(this);
    }
}
