package io.github.distlock.internal.redis;

import io.github.distlock.internal.redisson.RedisServer;
import io.github.distlock.internal.redisson.Topology;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A server that Redisson takes for a master, and what our connections to it share. */
final class Master {
    private final RedisServer server;
    private final Topology topology;
    private final AtomicLong freshSince = new AtomicLong(Long.MIN_VALUE);
    private volatile @Nullable String ownKey;

    Master(RedisServer server, Topology topology) {
        this.server = server;
        this.topology = topology;
    }

    RedisServer server() {
        return server;
    }

    boolean serves(int slot) {
        return server.equals(topology.master(slot));
    }

    /** Each connection that was opened earlier is replaced before its next pipeline. It may be dead, or lead to an old master. */
    void replaceConnectionsBefore(long instant) {
        freshSince.accumulateAndGet(instant, Math::max);
    }

    boolean isStale(long connectedAt) {
        return connectedAt < freshSince.get();
    }

    /** A key that nobody else uses, in a slot of this server. Null if it has none. */
    @Nullable
    String ownKey() {
        if (ownKey == null) {
            int first = ThreadLocalRandom.current().nextInt(Slots.COUNT);
            IntStream.range(first, first + Slots.COUNT)
                    .map(slot -> slot % Slots.COUNT)
                    .filter(this::serves)
                    .findFirst()
                    .ifPresent(slot -> ownKey = "distlock:mark" + (topology.isCluster() ? ":" + Slots.tag(slot) : ""));
        }
        return ownKey;
    }

    void forgetOwnKey() {
        ownKey = null;
    }

    @Override
    public String toString() {
        return server.toString();
    }
}
