package io.github.distlock.internal.lock;

import io.github.distlock.internal.method.AnnotatedMethod;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What locks need of Spring's transactions, so that the rest runs without spring-tx. */
public interface Transactions {

    Transactions NONE = (handle, afterCompletion) -> false;

    /**
     * Ties the handle to the transaction that is open on this thread, which then checks the lock before it commits.
     *
     * @param afterCompletion told whether the transaction committed
     * @return false if there is no such transaction
     */
    boolean join(Handle handle, @Nullable Consumer<Boolean> afterCompletion);

    /** Whether the method's work ends with its caller's transaction, as it does unless it declares otherwise. */
    default boolean takesPart(AnnotatedMethod method) {
        return true;
    }
}
