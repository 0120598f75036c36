package io.github.distlock.internal.admission;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.Timer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Keeps Redis's backlog short. It lets a {@link Window} of calls begin, and the others wait here, where they can still be refused
 * unsent. So Redis works only for callers who will get their answer, and calls that bypass this never wait for long.
 *
 * <p>Invariant: a call waits only while the window is full, or a thread is draining the queue. No call begins or is refused while the lock is held.
 */
public final class Admission {
    private static final long SWEEP_PERIOD = MILLISECONDS.toNanos(50);

    /** A burst may wait for half of its calls' time. Once that has not been enough, calls wait only this long. */
    private static final long WAIT_IN_OVERLOAD = MILLISECONDS.toNanos(500);

    /** How long after its last refusal an overload counts as over. */
    private static final long CALM = MILLISECONDS.toNanos(1000);

    private final Scheduler clock;
    private final Window window = new Window();
    private final Deque<Waiting> queue = new ArrayDeque<>();
    private long overloadedUntil = Long.MIN_VALUE;
    private boolean sweeping;
    private boolean draining;

    private record Waiting(long since, long deadline, Consumer<Runnable> begin, Runnable refuse) {}

    public Admission(Scheduler clock) {
        this.clock = clock;
    }

    /**
     * Runs one of the two steps, now or on another thread. Neither may block or throw.
     *
     * @param begin gets what it must run, once, when the call is no longer under way
     */
    public void add(long deadline, Consumer<Runnable> begin, Runnable refuse) {
        Runnable end;
        synchronized (this) {
            if (!window.hasRoom() || draining) {
                queue.add(new Waiting(clock.now(), deadline, begin, refuse));
                planSweep();
                return;
            }
            end = enter();
        }
        begin.accept(end);
    }

    /** Refuses the calls that wait. */
    public void clear() {
        List<Waiting> left;
        synchronized (this) {
            left = List.copyOf(queue);
            queue.clear();
        }
        left.forEach(waiting -> waiting.refuse().run());
    }

    private Runnable enter() {
        int place = window.enter();
        long since = clock.now();
        return () -> leave(place, since);
    }

    /** One thread lets the next calls begin, in a loop. They may end at once, and would otherwise fill its stack. */
    private void leave(int place, long since) {
        synchronized (this) {
            window.leave(place, since, clock.now(), !queue.isEmpty());
            if (draining || queue.isEmpty()) {
                return;
            }
            draining = true;
        }
        for (Runnable next = next(); next != null; next = next()) {
            next.run();
        }
    }

    private synchronized @Nullable Runnable next() {
        draining = window.hasRoom() && !queue.isEmpty();
        if (!draining) {
            return null;
        }
        Consumer<Runnable> begin = queue.remove().begin();
        Runnable end = enter();
        return () -> begin.accept(end);
    }

    private void planSweep() {
        if (!sweeping && !queue.isEmpty()) {
            sweeping = true;
            clock.after(Timer.REQUEST_TIMEOUT, SWEEP_PERIOD, this::sweep);
        }
    }

    private void sweep() {
        List<Waiting> refused = new ArrayList<>();
        synchronized (this) {
            long now = clock.now();
            long longest = now < overloadedUntil ? WAIT_IN_OVERLOAD : Long.MAX_VALUE;
            queue.removeIf(waiting ->
                    now - waiting.since() >= Math.min(longest, waiting.deadline() - now) && refused.add(waiting));
            if (!refused.isEmpty()) {
                overloadedUntil = now + CALM;
            }
            sweeping = false;
            planSweep();
        }
        refused.forEach(waiting -> waiting.refuse().run());
    }
}
