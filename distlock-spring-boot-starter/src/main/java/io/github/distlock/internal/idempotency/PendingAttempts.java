package io.github.distlock.internal.idempotency;

import io.github.distlock.internal.transaction.Transaction;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedDeque;
import org.jspecify.annotations.Nullable;

/**
 * The attempts that wait for their callers' transactions to end. Such a transaction keeps the key's lock, so a later call in it
 * cannot wait for that. It gets the pending result or, if there is none, shares the lock and runs.
 */
final class PendingAttempts {
    /** One key's attempts in one transaction, oldest first. The first has the lock until the end. */
    private final Map<Key, Deque<Attempt>> all = new ConcurrentHashMap<>();

    private record Key(Transaction transaction, String record) {}

    /** Gives the step that removes them again. */
    Runnable add(Transaction transaction, Request request, Attempt attempt) {
        Key key = new Key(transaction, request.record());
        Deque<Attempt> attempts = new ConcurrentLinkedDeque<>(List.of(attempt));
        all.putIfAbsent(key, attempts);
        return () -> all.remove(key, attempts);
    }

    /** @param open innermost first. The outermost that has the key also sees the attempts of those inside it */
    @Nullable
    Deque<Attempt> find(List<Transaction> open, Request request) {
        Deque<Attempt> found = null;
        for (Transaction transaction : open) {
            found = all.getOrDefault(new Key(transaction, request.record()), found);
        }
        return found;
    }
}
