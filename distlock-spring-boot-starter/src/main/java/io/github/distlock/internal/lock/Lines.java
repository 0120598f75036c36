package io.github.distlock.internal.lock;

import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * This instance's waiters, in a line for each key, so that only one of them talks to the store.
 *
 * <p>Invariant: a key has a line exactly while someone has its turn, and whoever has the turn passes it on once.
 */
final class Lines {

    private final Map<LockId, Set<Waiter>> lines = new HashMap<>();

    /** True if the waiter has the turn at once; otherwise it is now in line. */
    synchronized boolean join(Waiter waiter) {
        Set<Waiter> line = lines.get(waiter.id);
        if (line == null) {
            lines.put(waiter.id, new LinkedHashSet<>());
            return true;
        }
        line.add(waiter);
        return false;
    }

    /** False if the waiter was no longer in line. */
    synchronized boolean leave(Waiter waiter) {
        Set<Waiter> line = lines.get(waiter.id);
        return line != null && line.remove(waiter);
    }

    /** The waiter who has the turn now, or null if the line has ended. */
    synchronized @Nullable Waiter pass(LockId id) {
        Waiter next = takeFirst(id, any -> true);
        if (next == null) {
            lines.remove(id);
        }
        return next;
    }

    /** Takes the first waiter out of the line if it fits. The turn stays where it is. */
    synchronized @Nullable Waiter takeFirst(LockId id, Predicate<Waiter> fits) {
        Iterator<Waiter> line = lines.getOrDefault(id, Set.of()).iterator();
        Waiter first = line.hasNext() ? line.next() : null;
        if (first == null || !fits.test(first)) {
            return null;
        }
        line.remove();
        return first;
    }

    synchronized int waiting(LockId id) {
        return lines.getOrDefault(id, Set.of()).size();
    }

    synchronized boolean isEmpty() {
        return lines.isEmpty();
    }
}
