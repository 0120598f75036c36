package io.github.distlock.internal.redis;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.distlock.internal.Futures;
import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.Timer;
import io.github.distlock.internal.redisson.CommandConnection;
import io.github.distlock.internal.redisson.RedisErrors;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * One connection to one server, with at most one pipeline in flight. A lone call leaves at once; calls that arrive
 * meanwhile leave together in the next pipeline. So the server sees calls in the order in which they were added.
 *
 * <p>Invariant: a call is in {@code queue} or in {@code flight}, never both, and whoever takes it out under the lock
 * answers it or hands it back. Nothing is answered while the lock is held.
 */
final class PipelinedConnection {

    private static final int MAX_PIPELINE = 256;
    private static final long SWEEP_PERIOD = MILLISECONDS.toNanos(10);

    private enum State {
        DISCONNECTED,
        CONNECTING,
        IDLE,
        IN_FLIGHT,
        CLOSED
    }

    private final Master master;
    private final Replicas replicas;
    private final Scheduler scheduler;
    private final SilenceWatch silenceWatch;
    private final BiConsumer<Call, Throwable> handBack;

    private final Deque<Call> queue = new ArrayDeque<>();
    private State state = State.DISCONNECTED;
    private @Nullable CommandConnection connection;
    private @Nullable Pipeline flight;
    private long connectedAt;
    private long readyAt;
    private boolean sweeping;

    PipelinedConnection(Master master, Replicas replicas, Scheduler scheduler, BiConsumer<Call, Throwable> handBack) {
        this.master = master;
        this.replicas = replicas;
        this.scheduler = scheduler;
        this.silenceWatch = new SilenceWatch(master, scheduler);
        this.handBack = handBack;
    }

    void add(Call call) {
        Runnable next;
        synchronized (this) {
            if (state == State.CLOSED) {
                next = call::giveUp;
            } else {
                queue.add(call);
                if (!sweeping) {
                    sweeping = true;
                    scheduler.after(Timer.REQUEST_TIMEOUT, SWEEP_PERIOD, this::sweep);
                }
                next = advance(false);
            }
        }
        next.run();
    }

    void close() {
        CommandConnection open;
        synchronized (this) {
            open = connection;
        }
        broken(open, RedisErrors.of("the application has shut down"), State.CLOSED);
    }

    /** Picks the next step under the lock, to be run outside it. */
    private Runnable advance(boolean justChecked) {
        if (queue.isEmpty() || (state != State.DISCONNECTED && state != State.IDLE)) {
            return () -> {};
        }
        long now = scheduler.now();
        if (state == State.IDLE && !master.isStale(connectedAt, readyAt, now)) {
            return takeOff(List.of(), MAX_PIPELINE, justChecked, now);
        }
        CommandConnection stale = connection;
        connection = null;
        connectedAt = now;
        state = State.CONNECTING;
        return () -> {
            if (stale != null) {
                stale.reset();
            }
            connect();
        };
    }

    /**
     * Makes the next pipeline. It is only a check if the first call in the queue needs one ahead of it.
     *
     * @param room how many calls it may take from the queue
     */
    private Runnable takeOff(List<Call> waiting, int room, boolean justChecked, long now) {
        Replicas.Standing standing = replicas.standing();
        Verdict verdict = standing.verdict();
        List<Call> calls = new ArrayList<>(Math.min(queue.size(), room));
        List<Call> refused = new ArrayList<>();
        boolean durable = !waiting.isEmpty();
        while (!queue.isEmpty()
                && calls.size() < room
                && (justChecked || !standing.isTooOldFor(queue.element(), now))) {
            Call call = queue.remove();
            (verdict.refuses(call) ? refused : calls).add(call);
            durable |= call.durability() != Durability.NONE && !verdict.refuses(call);
        }
        Runnable refuse = () -> refused.forEach(call -> {
            if (verdict.kind() == Verdict.Kind.FORBIDDEN) {
                call.refuse(verdict.why());
            } else {
                handBack.accept(call, verdict.why());
            }
        });
        if (!durable && calls.isEmpty() && queue.isEmpty()) {
            return refuse;
        }
        ReplicaCheck check = durable
                ? replicas.checkBehind(standing, waiting, calls, now)
                : calls.isEmpty() ? replicas.checkAhead() : null;
        Pipeline pipeline = new Pipeline(waiting, calls, check, verdict, now);
        CommandConnection open = requireNonNull(connection);
        long openedAt = connectedAt;
        flight = pipeline;
        state = State.IN_FLIGHT;
        return () -> {
            pipeline.send(open, replicas, openedAt).whenComplete((done, failure) -> {
                if (failure == null) {
                    landed(pipeline);
                } else {
                    broken(open, Futures.cause(failure), State.DISCONNECTED);
                }
            });
            refuse.run();
        };
    }

    private void connect() {
        master.server().connect().whenComplete((opened, failure) -> {
            if (failure != null) {
                broken(null, Futures.cause(failure), State.DISCONNECTED);
                return;
            }
            Runnable next;
            synchronized (this) {
                if (state == State.CONNECTING) {
                    connection = opened;
                    readyAt = scheduler.now();
                    state = State.IDLE;
                    next = advance(false);
                } else {
                    next = opened::reset;
                }
            }
            opened.whenClosed(() -> broken(opened, RedisErrors.of("the connection was closed"), State.DISCONNECTED));
            next.run();
        });
    }

    private void landed(Pipeline pipeline) {
        if (pipeline.metAReplica()) {
            master.reconnect(scheduler.now());
        }
        List<Call> waiting;
        Runnable next;
        synchronized (this) {
            if (flight != pipeline) {
                return;
            }
            flight = null;
            state = State.IDLE;
            // A stale connection serves only the calls that could not be repeated on a new one.
            long now = scheduler.now();
            boolean stale = master.isStale(connectedAt, readyAt, now);
            waiting = pipeline.unconfirmed(call -> !stale || !call.isRepeatable());
            next = waiting.isEmpty()
                    ? advance(pipeline.hasCheck())
                    : takeOff(waiting, stale ? 0 : MAX_PIPELINE, true, now);
        }
        next.run();
        pipeline.answer(waiting, handBack);
    }

    /** Drops the connection, if it is still the current one, and hands back every call. */
    private void broken(@Nullable CommandConnection failed, Throwable reason, State next) {
        List<Call> calls = new ArrayList<>();
        CommandConnection dropped;
        synchronized (this) {
            if (state == State.CLOSED || (next != State.CLOSED && connection != failed)) {
                return;
            }
            if (flight != null) {
                flight.calls().forEach(Call::markUnanswered);
                calls.addAll(flight.calls());
            }
            calls.addAll(queue);
            queue.clear();
            dropped = connection;
            flight = null;
            connection = null;
            state = next;
        }
        if (dropped != null) {
            // A reset, or the kernel would go on sending what we have given up, and it could arrive after its undoing.
            dropped.reset();
        }
        calls.forEach(call -> handBack.accept(call, reason));
    }

    /** Enforces the deadlines. One timer for the connection is far cheaper than one for each call. */
    private void sweep() {
        long now = scheduler.now();
        List<Runnable> steps = new ArrayList<>();
        synchronized (this) {
            // A call may wait for a server that has lost its slots or its role, so it is routed anew now and then.
            boolean stranded = state == State.CONNECTING && master.server().isGone();
            queue.removeIf(call -> (stranded || now >= call.deadline())
                    && steps.add(() -> handBack.accept(call, requireNonNullElse(call.lastFailure(), silence()))));
            if (flight != null) {
                watch(flight, now, steps);
            }
            sweeping = flight != null || !queue.isEmpty();
            if (sweeping) {
                scheduler.after(Timer.REQUEST_TIMEOUT, SWEEP_PERIOD, this::sweep);
            }
        }
        steps.forEach(Runnable::run);
    }

    /** Ends the pipeline's calls whose time is up, and gives up its connection if that is dead. */
    private void watch(Pipeline pipeline, long now, List<Runnable> steps) {
        for (Call call : pipeline.calls()) {
            if (now >= call.deadline() && !call.hasEnded()) {
                call.markMayHaveRun();
                steps.add(call::giveUp);
            }
        }
        steps.add(silenceWatch.look(pipeline, now, () -> abandon(pipeline)));
    }

    /** Whatever has cut this connection in silence has probably cut the others too. */
    private void abandon(Pipeline pipeline) {
        long now = scheduler.now();
        CommandConnection open;
        synchronized (this) {
            if (flight != pipeline || pipeline.silence(now) == 0) {
                return;
            }
            open = connection;
        }
        master.replaceConnectionsBefore(now - SilenceWatch.SILENCE);
        broken(open, silence(), State.DISCONNECTED);
    }

    private Throwable silence() {
        return RedisErrors.of("no answer from " + master);
    }
}
