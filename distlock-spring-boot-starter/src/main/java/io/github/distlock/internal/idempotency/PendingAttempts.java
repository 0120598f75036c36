package io.github.distlock.internal.idempotency;

import io.github.distlock.internal.mutex.Mutex;
import io.github.distlock.internal.transaction.Transaction;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The attempts that wait for their callers' transactions to end. Such a transaction keeps the key's lock, so a later call in it
 * cannot wait for that. It gets the pending result or, if there is none, shares the lock and runs.
 */
final class PendingAttempts {

    private final Map<Key, Pending> all = new ConcurrentHashMap<>();

    private record Key(Transaction transaction, String record) {}

    /** One key's attempts in one transaction. The first has the lock until the end. */
    static final class Pending {
        private final Attempt first;
        private volatile Attempt latest;

        private Pending(Attempt first) {
            this.first = first;
            this.latest = first;
        }

        Attempt latest() {
            return latest;
        }

        Attempt retry(Function<Mutex, Attempt> withLock) {
            latest = withLock.apply(first.shareLock());
            return latest;
        }
    }

    /** Gives the step that removes it again. */
    Runnable add(Transaction transaction, Request request, Attempt attempt) {
        Key key = new Key(transaction, request.record());
        Pending pending = new Pending(attempt);
        all.putIfAbsent(key, pending);
        return () -> all.remove(key, pending);
    }

    /** @param open innermost first. The outermost that has the key also sees the attempts of those inside it */
    @Nullable
    Pending find(List<Transaction> open, Request request) {
        Pending found = null;
        for (Transaction transaction : open) {
            found = all.getOrDefault(new Key(transaction, request.record()), found);
        }
        return found;
    }
}
