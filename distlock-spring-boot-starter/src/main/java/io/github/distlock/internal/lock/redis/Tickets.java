package io.github.distlock.internal.lock.redis;

import java.util.HashMap;
import java.util.Map;
import java.util.NavigableSet;
import java.util.TreeSet;

/** This instance's places in the stores' queues. A release wakes only the first, since no other could be granted. */
final class Tickets {

    private final Map<String, NavigableSet<Long>> byName = new HashMap<>();

    synchronized void add(String name, long ticket) {
        byName.computeIfAbsent(name, absent -> new TreeSet<>()).add(ticket);
    }

    synchronized void remove(String name, long ticket) {
        byName.computeIfPresent(
                name, (present, tickets) -> tickets.remove(ticket) && tickets.isEmpty() ? null : tickets);
    }

    synchronized boolean isFirst(String name, long ticket) {
        NavigableSet<Long> tickets = byName.get(name);
        return tickets == null || tickets.first() >= ticket;
    }
}
