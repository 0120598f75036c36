package io.github.distlock.simulation;

import io.github.distlock.internal.Futures;
import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.Timer;
import java.util.PriorityQueue;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;

/** A clock that jumps from one step to the next, all on one thread. Steps of one instant run in the order of their making. */
public final class VirtualTime {

    private final PriorityQueue<Step> steps = new PriorityQueue<>();
    private long now;
    private long made;

    /** One JVM's view of it. While the JVM is paused, the clock goes on and its steps wait. */
    public final class Jvm implements Scheduler {
        private long pausedUntil;

        void pause(long time) {
            pausedUntil = Math.max(pausedUntil, now + time);
        }

        /** When its latest pause ends, or 0. */
        long pausedUntil() {
            return pausedUntil;
        }

        void later(long time, Runnable task) {
            add(this, now + time, task);
        }

        @Override
        public long now() {
            return now;
        }

        @Override
        public Future<?> at(Timer kind, long instant, Runnable task) {
            return add(this, instant, task);
        }

        @Override
        public void offload(Runnable task) {
            later(0, task);
        }
    }

    long now() {
        return now;
    }

    public Jvm newJvm() {
        return new Jvm();
    }

    /** A step of the world outside the instances. */
    void at(long instant, Runnable task) {
        add(null, instant, task);
    }

    /** Runs the next step that is due by the limit. If there is none, it moves the clock there and returns false. */
    boolean step(long limit) {
        while (!steps.isEmpty() && steps.peek().instant <= limit) {
            Step step = steps.remove();
            if (step.jvm != null && step.jvm.pausedUntil > step.instant) {
                step.instant = step.jvm.pausedUntil;
                step.order = made++;
                steps.add(step);
            } else if (!step.isDone()) {
                now = step.instant;
                step.run();
                return true;
            }
        }
        now = limit;
        return false;
    }

    public void runUntil(long instant) {
        while (step(instant)) {
            // Each step is the work.
        }
    }

    private Step add(Jvm jvm, long instant, Runnable task) {
        Step step = new Step(task);
        step.jvm = jvm;
        step.instant = Math.max(now, instant);
        step.order = made++;
        steps.add(step);
        return step;
    }

    private static final class Step extends FutureTask<Void> implements Comparable<Step> {
        Jvm jvm;
        long instant;
        long order;

        Step(Runnable task) {
            super(task, null);
        }

        @Override
        protected void setException(Throwable failure) {
            throw Futures.rethrow(failure);
        }

        @Override
        public int compareTo(Step other) {
            return instant != other.instant ? Long.compare(instant, other.instant) : Long.compare(order, other.order);
        }
    }
}
