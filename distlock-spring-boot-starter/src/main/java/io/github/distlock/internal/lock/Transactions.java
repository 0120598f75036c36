package io.github.distlock.internal.lock;

import java.util.function.Consumer;

/** What locks need of Spring's transactions, so that the rest runs without spring-tx. */
public interface Transactions {

    Transactions NONE = (handle, afterCompletion) -> false;

    /**
     * Ties the handle to the transaction that is open on this thread, which then checks the lock before it commits.
     *
     * @param afterCompletion told whether the transaction committed
     * @return false if there is no such transaction
     */
    boolean join(Handle handle, Consumer<Boolean> afterCompletion);
}
