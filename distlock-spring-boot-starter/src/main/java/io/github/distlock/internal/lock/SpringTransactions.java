package io.github.distlock.internal.lock;

import io.github.distlock.DistlockException;
import io.github.distlock.internal.method.AnnotatedMethod;
import io.github.distlock.lock.LockLostException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.transaction.ConfigurableTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.annotation.AnnotationTransactionAttributeSource;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Makes each imperative transaction under a lock ask the store before it commits. */
public final class SpringTransactions implements Transactions, TransactionExecutionListener, BeanPostProcessor {

    @Override
    public Object postProcessBeforeInitialization(Object bean, String name) {
        if (bean instanceof ConfigurableTransactionManager manager && bean instanceof PlatformTransactionManager) {
            // The manager may have been given a list that cannot grow.
            List<TransactionExecutionListener> listeners = new ArrayList<>(manager.getTransactionExecutionListeners());
            listeners.removeIf(SpringTransactions.class::isInstance);
            listeners.add(this);
            manager.setTransactionExecutionListeners(listeners);
        }
        return bean;
    }

    @Override
    public void afterBegin(TransactionExecution transaction, @Nullable Throwable failure) {
        if (failure != null || !transaction.isNewTransaction() || !isOpen()) {
            return;
        }
        boolean readOnly = transaction.isReadOnly();
        for (Handle handle : Scope.handles()) {
            handle.transactions().began();
            join(handle, committed -> handle.transactions().ended(committed, readOnly));
        }
    }

    @Override
    public boolean join(Handle handle, @Nullable Consumer<Boolean> afterCompletion) {
        if (!isOpen()) {
            return false;
        }
        CommitCheck check = currentCheck();
        check.holds.addAll(handle.holds());
        if (afterCompletion != null) {
            check.listeners.add(afterCompletion);
        }
        return true;
    }

    @Override
    public boolean takesPart(AnnotatedMethod method) {
        TransactionDefinition own = new AnnotationTransactionAttributeSource(false)
                .getTransactionAttribute(method.method(), method.beanClass());
        return own == null
                || (own.getPropagationBehavior() != TransactionDefinition.PROPAGATION_REQUIRES_NEW
                        && own.getPropagationBehavior() != TransactionDefinition.PROPAGATION_NOT_SUPPORTED);
    }

    private static boolean isOpen() {
        return TransactionSynchronizationManager.isActualTransactionActive()
                && TransactionSynchronizationManager.isSynchronizationActive();
    }

    private static CommitCheck currentCheck() {
        for (TransactionSynchronization known : TransactionSynchronizationManager.getSynchronizations()) {
            if (known instanceof CommitCheck check) {
                return check;
            }
        }
        CommitCheck check = new CommitCheck();
        TransactionSynchronizationManager.registerSynchronization(check);
        return check;
    }

    private static final class CommitCheck implements TransactionSynchronization {

        final Set<Hold> holds = new LinkedHashSet<>();
        final Deque<Consumer<Boolean>> listeners = new ArrayDeque<>();

        @Override
        public void beforeCommit(boolean readOnly) {
            boolean held;
            try {
                held = allLive() && Handle.confirm(holds, 0) && allLive();
            } catch (DistlockException e) {
                throw refusal("could not be confirmed", e);
            }
            if (!held) {
                throw refusal("was lost", null);
            }
        }

        @Override
        public void afterCompletion(int status) {
            listeners.descendingIterator().forEachRemaining(listener -> listener.accept(status == STATUS_COMMITTED));
        }

        private boolean allLive() {
            return holds.stream().allMatch(Hold::isLive);
        }

        private LockLostException refusal(String what, @Nullable Throwable cause) {
            String keys = holds.stream()
                    .map(hold -> hold.lease.id.key())
                    .limit(10)
                    .toList()
                    .toString();
            return new LockLostException(
                    "The lock on " + keys + " " + what + ", so the transaction is rolled back", cause);
        }
    }
}
