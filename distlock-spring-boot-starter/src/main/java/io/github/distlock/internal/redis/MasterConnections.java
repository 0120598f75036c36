package io.github.distlock.internal.redis;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.admission.Admission;
import io.github.distlock.internal.redisson.RedisErrors;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import java.util.stream.Stream;

/**
 * Our connections to one master, each opened when it is first needed. Scripts that keep their order have the first. The
 * rest go by thread to one of a pair, so that the server works on one while the other's callers are woken. A wait for
 * replicas blocks its connection, so the calls that make one are spread over the others.
 *
 * <p>Invariant: while a connection has a call that keeps its order, every such call on the same key goes there too.
 */
final class MasterConnections {
    private static final int PROMPT = 3;
    private static final int WAITING = 16;
    /** A call would rather wait this long for a blocked connection, and share its next wait, than take another. */
    private static final long PATIENCE = MILLISECONDS.toNanos(1);

    private final Replicas replicas;
    private final Scheduler clock;
    private final List<PipelinedConnection> connections;

    /** A flood of users' scripts does not keep orders out, nor a slow replica the calls that do not wait for it. */
    private final List<Admission> admissions;

    private final Throwable behind;
    private final Map<String, Pin> pins = new ConcurrentHashMap<>();

    /** The connection that has so many calls on a key. */
    private record Pin(PipelinedConnection connection, int calls) {
        Pin plus(int more) {
            return new Pin(connection, calls + more);
        }
    }

    MasterConnections(Master master, Replicas replicas, Scheduler scheduler, BiConsumer<Call, Throwable> handBack) {
        this.replicas = replicas;
        this.clock = scheduler;
        this.behind = RedisErrors.of(master + " has yet to answer many earlier calls, so this one was held back");
        this.connections = Stream.generate(
                        () -> new PipelinedConnection(master, replicas, scheduler, (call, reason) -> {
                            call.leave();
                            handBack.accept(call, reason);
                        }))
                .limit(PROMPT + WAITING)
                .toList();
        this.admissions =
                Stream.generate(() -> new Admission(scheduler)).limit(4).toList();
    }

    void add(Call call) {
        Script script = call.payload().script();
        if (script.lane() == Script.Lane.ADMITTED) {
            admissions
                    .get((script.isBatched() ? 2 : 0) + (call.durability() == Durability.NONE ? 0 : 1))
                    .add(
                            call.payload().deadline(),
                            end -> {
                                call.onLeaving(end);
                                send(call);
                            },
                            () -> call.giveUp(behind));
        } else {
            send(call);
        }
    }

    private void send(Call call) {
        boolean ordered = call.payload().script().lane() == Script.Lane.ORDERED;
        PipelinedConnection connection =
                call.durability() != Durability.NONE && replicas.standing().isSlow()
                        ? firstToBeFree()
                        : connections.get(ordered ? 0 : 1 + (call.thread() & 1));
        if (ordered) {
            String key = call.payload().keys().get(0);
            Pin pin = pins.merge(key, new Pin(connection, 1), (earlier, own) -> earlier.plus(1));
            call.setFollows(pin.calls() > 1);
            call.onLeaving(() -> pins.computeIfPresent(key, (same, left) -> left.calls() == 1 ? null : left.plus(-1)));
            connection = pin.connection();
        }
        connection.add(call);
    }

    void close() {
        admissions.forEach(Admission::clear);
        connections.forEach(PipelinedConnection::close);
    }

    private PipelinedConnection firstToBeFree() {
        long now = clock.now();
        int best = PROMPT;
        long shortest = Long.MAX_VALUE;
        for (int i = PROMPT; i < connections.size() && shortest > PATIENCE; i++) {
            long delay = connections.get(i).expectedDelay(now);
            if (delay < shortest) {
                best = i;
                shortest = delay;
            }
        }
        return connections.get(best);
    }
}
