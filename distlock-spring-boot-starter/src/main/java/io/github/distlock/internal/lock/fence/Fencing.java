package io.github.distlock.internal.lock.fence;

import io.github.distlock.internal.database.Database;
import io.github.distlock.internal.lock.engine.DefaultLockHandle;
import io.github.distlock.internal.method.Invocation;
import io.github.distlock.internal.transaction.Transaction;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** How the calls of one method are fenced. */
public interface Fencing {
    Fencing NONE = (handle, open) -> {};

    /**
     * Fences the caller's open transactions, and those that will begin, for a handle that has just been given out. It blocks only
     * if one of those is on an SQL database.
     *
     * @throws FenceBusyException if another transaction keeps a row
     */
    void begin(DefaultLockHandle handle, List<Transaction> open);

    /** Whether the method's own transaction is about to begin on that database, and to read the thread's entities again. */
    default boolean refreshesSoon(Database database) {
        return false;
    }

    /** Whether the call that this thread is about to make may take a head start. */
    default boolean takesHeadStart(Invocation call) {
        return false;
    }

    /** Runs what lies inside the lock of a call that may have taken one. */
    default @Nullable Object run(DefaultLockHandle handle, Supplier<@Nullable Object> advice) {
        return advice.get();
    }
}
