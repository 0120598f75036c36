package io.github.distlock.internal.lock.redis;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * This instance's FAIR, WRITE and READ waiters, in the order of the store's queue. Only the first of a name asks, since no later one could be
 * granted before it, and it keeps the others' places for them. So a grant costs the same however many wait.
 */
final class Tickets {
    private static final long KEEP_PERIOD = MILLISECONDS.toNanos(400);

    private final Map<String, Line> byName = new HashMap<>();

    /** @param wake has the waiter ask now */
    record Ticket(long number, String serial, boolean reads, Runnable wake) {}

    private static final class Line {
        /** Two numbers are equal only after the store has lost its counter. */
        final NavigableSet<Ticket> tickets =
                new TreeSet<>(Comparator.comparingLong(Ticket::number).thenComparing(Ticket::serial));

        /** The last of the readers that are on their way to ask, and need no second call. */
        @Nullable
        Ticket woken;

        long keptAt;

        Line(long now) {
            keptAt = now;
        }
    }

    synchronized void add(String name, Ticket ticket, long now) {
        byName.computeIfAbsent(name, absent -> new Line(now)).tickets.add(ticket);
    }

    /** Gives the waiters that may be granted now that this one has left: the next one, and with a reader all up to the next writer. */
    synchronized List<Ticket> remove(String name, Ticket ticket, boolean granted) {
        Line line = requireNonNull(byName.get(name));
        boolean wasFirst = isFirst(name, ticket);
        line.tickets.remove(ticket);
        if (line.tickets.isEmpty()) {
            byName.remove(name);
            return List.of();
        } else if (!wasFirst) {
            return List.of();
        }
        if (!granted || !ticket.reads()) {
            return granted ? List.of() : List.of(line.tickets.first());
        }
        Ticket woken = line.woken;
        List<Ticket> readers = (woken == null ? line.tickets : line.tickets.tailSet(woken, false))
                .stream().takeWhile(Ticket::reads).toList();
        line.woken = readers.isEmpty() ? woken : readers.get(readers.size() - 1);
        return readers;
    }

    /** A waiter has been refused, and waits again. */
    synchronized void noteRefusal(String name) {
        Line line = byName.get(name);
        if (line != null) {
            line.woken = null;
        }
    }

    synchronized boolean isFirst(String name, Ticket ticket) {
        Line line = byName.get(name);
        return line == null || line.tickets.lower(ticket) == null;
    }

    /** The serials of the writers behind the first waiter, if it is time to tell the store that they still wait. */
    synchronized List<String> dueToBeKept(String name, long now) {
        Line line = byName.get(name);
        if (line == null || now - line.keptAt < KEEP_PERIOD) {
            return List.of();
        }
        line.keptAt = now;
        return line.tickets.stream()
                .skip(1)
                .filter(ticket -> !ticket.reads())
                .map(Ticket::serial)
                .toList();
    }
}
