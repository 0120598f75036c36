package io.github.distlock.internal.redis;

import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The pipelines that are under way on one connection, and when the next may follow them. Its connection's monitor guards it. */
final class InFlightPipelines {
    /** The least time between two pipelines, unless the first is answered sooner. Calls gather meanwhile. */
    private static final long SPACING = MICROSECONDS.toNanos(250);

    /** Nothing more is sent after this much silence, unless answers have been that slow. An unsent call is safe to retry. */
    private static final long STALL = MILLISECONDS.toNanos(250);

    /** Oldest first. */
    private final Deque<Pipeline> pipelines = new ArrayDeque<>();

    private long completedAt;
    private long lastTook;
    /** It follows a shorter round trip at once and a longer one slowly, so it shows the network and not the load. */
    private long roundTrip;

    void add(Pipeline pipeline) {
        pipelines.add(pipeline);
    }

    /** False if the pipeline has been given up. */
    boolean complete(Pipeline pipeline, long now) {
        if (!pipelines.remove(pipeline)) {
            return false;
        }
        lastTook = now - pipeline.sentAt();
        roundTrip = roundTrip == 0 ? lastTook : Math.min(lastTook, roundTrip + roundTrip / 8);
        completedAt = now;
        return true;
    }

    void clear() {
        pipelines.clear();
    }

    boolean isEmpty() {
        return pipelines.isEmpty();
    }

    @Nullable
    Pipeline oldest() {
        return pipelines.peek();
    }

    List<Call> calls() {
        List<Call> calls = new ArrayList<>();
        pipelines.forEach(pipeline -> calls.addAll(pipeline.calls()));
        return calls;
    }

    /** How long the server has owed an answer without giving any. */
    long silence(long now) {
        Pipeline oldest = pipelines.peek();
        return oldest == null || oldest.isAnswered() ? 0 : now - Math.max(oldest.sentAt(), completedAt);
    }

    /** Whether nothing may follow before a pipeline completes: one waits for the replicas or the arbiter, or the connection may be dead. */
    boolean areBlocked(long now) {
        return !isEmpty()
                && (pipelines.getLast().blocks()
                        || pipelines.getFirst().isAnswered()
                        || silence(now) > Math.max(STALL, 2 * lastTook));
    }

    /** The instant from which the next pipeline may follow. */
    long nextSlot() {
        return isEmpty() ? Long.MIN_VALUE : pipelines.getLast().sentAt() + SPACING;
    }

    /** How far it is, either way, to when the last pipeline should complete. */
    long distanceToAnswer(long now) {
        return isEmpty() ? 0 : Math.abs(pipelines.getLast().sentAt() + roundTrip - now);
    }
}
