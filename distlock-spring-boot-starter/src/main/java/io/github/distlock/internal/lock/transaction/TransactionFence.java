package io.github.distlock.internal.lock.transaction;

import io.github.distlock.internal.lock.engine.DefaultLockHandle;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionExecution;

/** What a fenced handle does about each transaction that begins under it. If it throws, the transaction does not begin. */
public interface TransactionFence extends DefaultLockHandle.Attachment {
    /** The transaction has no connection yet, and the one before it is suspended. */
    void beforeBegin(PlatformTransactionManager manager, TransactionExecution execution);

    void afterBegin(ManagedTransaction transaction);
}
