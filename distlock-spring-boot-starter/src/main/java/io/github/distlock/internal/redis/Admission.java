package io.github.distlock.internal.redis;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.Timer;
import io.github.distlock.internal.redisson.RedisErrors;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.function.Consumer;

/**
 * Keeps one master's backlog short. It lets a {@link Window} of calls through, and the others wait here, where they can still be refused
 * unsent. So the server works only for callers who will get their answer, and calls that bypass this never wait for long.
 *
 * <p>Invariant: a call waits only while the window is full. Nothing is sent or ended while the lock is held.
 */
final class Admission {
    private static final long SWEEP_PERIOD = MILLISECONDS.toNanos(50);

    /** A burst may wait for half of its calls' time. Once that has not been enough, calls wait only this long. */
    private static final long WAIT_IN_OVERLOAD = MILLISECONDS.toNanos(250);

    /** How long after its last refusal an overload counts as over. */
    private static final long CALM = MILLISECONDS.toNanos(1000);

    private final Master master;
    private final Scheduler clock;
    private final Consumer<Call> send;
    private final Window window = new Window();
    private final Deque<Waiting> queue = new ArrayDeque<>();
    private long overloadedUntil = Long.MIN_VALUE;
    private boolean sweeping;

    private record Waiting(Call call, long since) {}

    Admission(Master master, Scheduler clock, Consumer<Call> send) {
        this.master = master;
        this.clock = clock;
        this.send = send;
    }

    void add(Call call) {
        synchronized (this) {
            if (!window.hasRoom()) {
                queue.add(new Waiting(call, clock.now()));
                planSweep();
                return;
            }
            admit(call);
        }
        send.accept(call);
    }

    /** The calls that wait go to their connections, which are closed. */
    void close() {
        List<Waiting> left;
        synchronized (this) {
            left = List.copyOf(queue);
            queue.clear();
        }
        left.forEach(waiting -> send.accept(waiting.call()));
    }

    private void admit(Call call) {
        int place = window.enter();
        long since = clock.now();
        call.onLeaving(() -> left(place, clock.now() - since));
    }

    private void left(int place, long took) {
        List<Call> next = new ArrayList<>(0);
        synchronized (this) {
            window.leave(place, took, !queue.isEmpty());
            while (window.hasRoom() && !queue.isEmpty()) {
                Call call = queue.remove().call();
                admit(call);
                next.add(call);
            }
        }
        next.forEach(send);
    }

    private void planSweep() {
        if (!sweeping && !queue.isEmpty()) {
            sweeping = true;
            clock.after(Timer.REQUEST_TIMEOUT, SWEEP_PERIOD, this::sweep);
        }
    }

    private void sweep() {
        List<Call> refused = new ArrayList<>();
        synchronized (this) {
            long now = clock.now();
            long longest = now < overloadedUntil ? WAIT_IN_OVERLOAD : Long.MAX_VALUE;
            queue.removeIf(waiting -> now - waiting.since()
                            >= Math.min(longest, waiting.call().payload().deadline() - now)
                    && refused.add(waiting.call()));
            if (!refused.isEmpty()) {
                overloadedUntil = now + CALM;
            }
            sweeping = false;
            planSweep();
        }
        if (!refused.isEmpty()) {
            Throwable reason = RedisErrors.of(master + " is behind with earlier calls, so this one was held back");
            refused.forEach(call -> call.giveUp(reason));
        }
    }
}
