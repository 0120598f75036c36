package io.github.distlock.internal.lock.engine;

import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.lock.store.LockId;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Who holds and who waits in one engine, for operators and for the shutdown. It changes nothing. */
public record LockUsage(Collection<Waiter> waiters, Collection<Lease> leases, LocalQueues queues, Scheduler clock) {
    /** The oldest first. */
    public List<HeldLock> heldLocks() {
        Map<LockId, Long> waiting = waiters.stream().collect(Collectors.groupingBy(Waiter::id, Collectors.counting()));
        long now = clock.now();
        return leases.stream()
                .map(Lease::holder)
                .filter(Objects::nonNull)
                .map(holder -> holder.describe(
                        now, waiting.getOrDefault(holder.id(), 0L).intValue()))
                .sorted(Comparator.comparingLong(HeldLock::ageMillis).reversed())
                .toList();
    }

    /** The threads on which the holders' work has begun. */
    public Stream<Thread> holdersThreads() {
        return leases.stream()
                .flatMap(lease -> Stream.ofNullable(lease.holder()))
                .flatMap(holder -> Stream.ofNullable(holder.thread()))
                .distinct();
    }

    /** True when the engine remembers no key at all. */
    public boolean isIdle() {
        return leases.isEmpty() && waiters.isEmpty() && queues.isEmpty();
    }

    /**
     * The holders, and the local waiters whom a held key is about to pass to, each as an object that stands for it.
     *
     * @param held the keys that earlier calls found held, which this one adds to
     */
    Set<Object> users(Set<LockId> held) {
        // Waiters first, since one becomes a holder before it stops being a waiter.
        Set<Object> users = waiters.stream()
                .filter(waiter -> held.contains(waiter.id()))
                .collect(Collectors.toCollection(HashSet::new));
        for (Lease lease : leases) {
            held.add(lease.id());
            users.add(Objects.requireNonNullElse(lease.holder(), lease));
        }
        return users;
    }
}
