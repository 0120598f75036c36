package io.github.distlock.internal.redis;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.github.distlock.internal.Futures;
import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.Timer;
import io.github.distlock.internal.redisson.CommandConnection;
import io.github.distlock.internal.redisson.RedisErrors;
import io.github.distlock.internal.redisson.RedisServer;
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
    /** A connection that is silent for this long is replaced, unless a call has no other way to get its answer. */
    private static final long SILENCE = SECONDS.toNanos(1);

    private enum State {
        DISCONNECTED,
        CONNECTING,
        IDLE,
        IN_FLIGHT,
        CLOSED
    }

    private final RedisServer server;
    private final ReplicaWait replicaWait;
    private final Scheduler scheduler;
    private final BiConsumer<Call, Throwable> handBack;

    private final Deque<Call> queue = new ArrayDeque<>();
    private State state = State.DISCONNECTED;
    private @Nullable CommandConnection connection;
    private @Nullable Pipeline flight;
    private boolean sweeping;

    PipelinedConnection(
            RedisServer server, ReplicaWait replicaWait, Scheduler scheduler, BiConsumer<Call, Throwable> handBack) {
        this.server = server;
        this.replicaWait = replicaWait;
        this.scheduler = scheduler;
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
                next = advance();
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
    private Runnable advance() {
        if (state == State.DISCONNECTED && !queue.isEmpty()) {
            state = State.CONNECTING;
            return this::connect;
        }
        if (state != State.IDLE || queue.isEmpty()) {
            return () -> {};
        }
        List<Call> calls = new ArrayList<>(Math.min(queue.size(), MAX_PIPELINE));
        while (!queue.isEmpty() && calls.size() < MAX_PIPELINE) {
            calls.add(queue.remove());
        }
        Pipeline pipeline = new Pipeline(calls, scheduler.now());
        CommandConnection open = requireNonNull(connection);
        flight = pipeline;
        state = State.IN_FLIGHT;
        return () -> pipeline.send(open, replicaWait).whenComplete((done, failure) -> {
            if (failure == null) {
                landed(pipeline);
            } else {
                broken(open, Futures.cause(failure), State.DISCONNECTED);
            }
        });
    }

    private void connect() {
        server.connect().whenComplete((opened, failure) -> {
            if (failure != null) {
                broken(null, Futures.cause(failure), State.DISCONNECTED);
                return;
            }
            Runnable next;
            synchronized (this) {
                if (state == State.CONNECTING) {
                    connection = opened;
                    state = State.IDLE;
                    next = advance();
                } else {
                    next = opened::reset;
                }
            }
            opened.whenClosed(() -> broken(opened, RedisErrors.of("the connection was closed"), State.DISCONNECTED));
            next.run();
        });
    }

    private void landed(Pipeline pipeline) {
        Runnable next;
        synchronized (this) {
            if (flight != pipeline) {
                return;
            }
            flight = null;
            state = State.IDLE;
            next = advance();
        }
        next.run();
        pipeline.answer(handBack);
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
                flight.calls().forEach(Call::markMayHaveRun);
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
            boolean stranded = state == State.CONNECTING && server.isGone();
            queue.removeIf(call -> (stranded || now >= call.deadline())
                    && steps.add(() -> handBack.accept(call, requireNonNullElse(call.lastFailure(), silence()))));
            if (flight != null) {
                boolean awaited = false;
                for (Call call : flight.calls()) {
                    if (now < call.deadline()) {
                        awaited |= !call.isRepeatable();
                    } else if (!call.hasEnded()) {
                        call.markMayHaveRun();
                        steps.add(call::giveUp);
                    }
                }
                CommandConnection open = connection;
                if (!awaited && now - flight.sentAt() > SILENCE) {
                    steps.add(() -> broken(open, silence(), State.DISCONNECTED));
                }
            }
            sweeping = flight != null || !queue.isEmpty();
            if (sweeping) {
                scheduler.after(Timer.REQUEST_TIMEOUT, SWEEP_PERIOD, this::sweep);
            }
        }
        steps.forEach(Runnable::run);
    }

    private Throwable silence() {
        return RedisErrors.of("no answer from " + server);
    }
}
