package io.github.distlock.simulation;

import static io.github.distlock.testing.Conditions.inThread;

import io.github.distlock.internal.Futures;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;

/** Runs blocking code on a virtual clock. Each actor has a thread, but only one runs at a time, so a seed fixes the order of all their steps. */
final class Turns {
    private final PriorityQueue<Event> events =
            new PriorityQueue<>(Comparator.comparingLong(Event::at).thenComparingLong(Event::order));
    private final Semaphore handedBack = new Semaphore(0);
    private final Map<Thread, Semaphore> turns = new HashMap<>();
    private final List<Throwable> failures = new ArrayList<>();
    private long now;
    private long order;
    private int actors;

    private record Event(long at, long order, Runnable step) {}

    long now() {
        return now;
    }

    /** The task must not wait. */
    Future<?> at(long instant, Runnable task) {
        FutureTask<?> timer = new FutureTask<>(task, null);
        events.add(new Event(Math.max(now, instant), order++, timer));
        return timer;
    }

    void start(Runnable actor) {
        Semaphore own = new Semaphore(0);
        actors++;
        inThread(() -> {
            own.acquire();
            turns.put(Thread.currentThread(), own);
            try {
                actor.run();
            } catch (RuntimeException | Error e) {
                failures.add(e);
            }
            actors--;
            handedBack.release();
            return true;
        });
        resumeAt(now, own);
    }

    /** Lets the others run for so long. A timer's task goes on at once. */
    void sleep(long nanos) {
        Semaphore own = turns.get(Thread.currentThread());
        if (own != null) {
            resumeAt(now + nanos, own);
            handedBack.release();
            own.acquireUninterruptibly();
        }
    }

    /** Runs until no actor is left, and throws the first one's failure. */
    void run() {
        while (actors > 0) {
            Event next = events.remove();
            now = next.at();
            next.step().run();
        }
        if (!failures.isEmpty()) {
            throw Futures.rethrow(failures.get(0));
        }
    }

    private void resumeAt(long instant, Semaphore actor) {
        at(instant, () -> {
            actor.release();
            handedBack.acquireUninterruptibly();
        });
    }
}
