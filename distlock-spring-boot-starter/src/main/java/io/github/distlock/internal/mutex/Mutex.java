package io.github.distlock.internal.mutex;

import io.github.distlock.internal.transaction.Transaction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** An exclusive lock in Redis that a feature takes for itself. The application's code never sees it. */
public interface Mutex extends AutoCloseable {
    /** Where features get their locks. */
    interface Provider {
        /**
         * Starts to wait for the key, and returns at once.
         *
         * @param waitTime in nanoseconds
         * @param method who asks, for logs and metrics
         */
        Mutex request(String key, long waitTime, String method);
    }

    /** False if the key stayed busy. The caller either awaits the lock or abandons it, before it calls anything else. */
    boolean await();

    void abandon();

    long fencingToken();

    /** Runs the body. The transactions that it begins commit only while the lock is held. */
    <T extends @Nullable Object> T guard(Supplier<T> body);

    /** Has an open transaction commit only while the lock is held. */
    void checkAtCommit(Transaction transaction);

    /** A second claim to the same lock, which lasts until both are closed. It throws if the lock has been lost. */
    Mutex share();

    /** Releases it, and does not wait for that. */
    void closeAsync();

    @Override
    void close();
}
