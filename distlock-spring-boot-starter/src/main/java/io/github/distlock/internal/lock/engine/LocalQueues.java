package io.github.distlock.internal.lock.engine;

import static java.util.Objects.requireNonNull;

import io.github.distlock.internal.lock.store.LockId;
import io.github.distlock.internal.lock.store.LockRequest;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * This instance's waiters, in a queue for each key, so that only the one at the front asks the store. If that one gets
 * the key to itself, it stays at the front until its lease ends.
 *
 * <p>Invariant: a key has a queue exactly while a waiter is at its front.
 */
final class LocalQueues {

    private final Map<LockId, Queue> queues = new HashMap<>();

    private static final class Queue {
        final Set<Waiter> behind = new LinkedHashSet<>();
        Waiter front;

        Queue(Waiter front) {
            this.front = front;
        }
    }

    /** True if the waiter is at the front at once. */
    synchronized boolean join(Waiter waiter) {
        Queue queue = queues.get(waiter.id());
        if (queue == null) {
            queues.put(waiter.id(), new Queue(waiter));
        } else {
            queue.behind.add(waiter);
        }
        return queue == null;
    }

    synchronized void joinIfEmpty(Waiter waiter) {
        queues.putIfAbsent(waiter.id(), new Queue(waiter));
    }

    synchronized boolean has(LockId id) {
        return queues.containsKey(id);
    }

    /** False if the waiter was not behind the front. */
    synchronized boolean leaveFromBehind(Waiter waiter) {
        Queue queue = queues.get(waiter.id());
        return queue != null && queue.behind.remove(waiter);
    }

    /** Gives the waiter that moves up. Null if there is none, or if this one was not at the front. */
    synchronized @Nullable Waiter leaveFront(Waiter waiter) {
        Queue queue = queues.get(waiter.id());
        if (queue == null || queue.front != waiter) {
            return null;
        }
        Waiter next = takeNext(waiter.id(), any -> true);
        if (next == null) {
            queues.remove(waiter.id());
        } else {
            queue.front = next;
        }
        return next;
    }

    /** Takes out the first waiter behind the front, if its request fits. */
    synchronized @Nullable Waiter takeNext(LockId id, Predicate<LockRequest> fits) {
        if (!hasNext(id, fits)) {
            return null;
        }
        Iterator<Waiter> behind = requireNonNull(queues.get(id)).behind.iterator();
        Waiter next = behind.next();
        behind.remove();
        return next;
    }

    synchronized boolean isFront(Waiter waiter) {
        Queue queue = queues.get(waiter.id());
        return queue != null && queue.front == waiter;
    }

    synchronized boolean hasNext(LockId id, Predicate<LockRequest> fits) {
        Queue queue = queues.get(id);
        return queue != null
                && !queue.behind.isEmpty()
                && fits.test(queue.behind.iterator().next().request());
    }

    synchronized boolean isEmpty() {
        return queues.isEmpty();
    }
}
