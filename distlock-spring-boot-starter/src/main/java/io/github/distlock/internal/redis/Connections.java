package io.github.distlock.internal.redis;

import io.github.distlock.internal.Scheduler;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.stream.Stream;

/**
 * Our connections to one master. Scripts that keep their order have the first. The rest go by thread to one of a pair,
 * so that the server works on one while the other's callers are woken. A wait for replicas blocks its connection, so the
 * calls that make one have a pair of their own.
 */
final class Connections {
    private static final int COUNT = 5;

    private final Replicas replicas;
    private final List<PipelinedConnection> connections;

    Connections(Master master, Replicas replicas, Scheduler scheduler, BiConsumer<Call, Throwable> handBack) {
        this.replicas = replicas;
        this.connections = Stream.generate(() -> new PipelinedConnection(master, replicas, scheduler, handBack))
                .limit(COUNT)
                .toList();
    }

    void add(Call call) {
        boolean waits =
                call.durability() != Durability.NONE && replicas.standing().isSlow();
        connections
                .get(call.isOrdered() ? 0 : (waits ? 3 : 1) + (call.thread() & 1))
                .add(call);
    }

    void close() {
        connections.forEach(PipelinedConnection::close);
    }
}
