package io.github.distlock.internal.redis;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.distlock.OutcomeUnknownException;
import io.github.distlock.StoreUnavailableException;
import io.github.distlock.internal.Scheduler;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.redisson.api.RedissonClient;
import org.redisson.client.RedisAskException;
import org.redisson.client.RedisClient;
import org.redisson.client.RedisException;
import org.redisson.client.RedisNoScriptException;
import org.redisson.client.RedisRedirectException;

/**
 * Runs scripts on the right server, within a deadline, and never twice unless the caller allows it.
 *
 * <p>Redisson supplies the topology and opens the connections. Its command executor is not used, since it sends a
 * command again when the reply is lost and does not keep to a deadline.
 *
 * <p>A call fails with {@link StoreUnavailableException} if it did not run, {@link OutcomeUnknownException} if it may
 * have, or {@link ServerErrorException}. Futures complete on an I/O thread, which must not be blocked.
 */
public final class Redis implements AutoCloseable {

    private static final long FIRST_PAUSE = MILLISECONDS.toNanos(5);
    private static final long LONGEST_PAUSE = MILLISECONDS.toNanos(200);

    private final Topology topology;
    private final Scheduler scheduler;
    private final ReplicaWait replicaWait;
    private final Map<Route, Lane> lanes = new ConcurrentHashMap<>();
    private final Subscriptions subscriptions;
    private volatile boolean closed;

    private record Route(RedisClient server, int lane) {}

    /** @param minReplicas how many replicas must have a replicated write; null for all that are connected */
    public Redis(RedissonClient client, @Nullable Integer minReplicas, Scheduler scheduler) {
        this.topology = new Topology(client, scheduler);
        this.scheduler = scheduler;
        this.replicaWait = new ReplicaWait(minReplicas, topology.failsOver(), scheduler);
        this.subscriptions = new Subscriptions(topology, scheduler);
    }

    /** Sends a script that must not run twice. All keys must share a slot. */
    public CompletableFuture<Reply> once(Script script, List<String> keys, List<?> args, long deadline) {
        return submit(script, keys, args, deadline, false);
    }

    /** Sends a script that is safe to repeat, again and again until it is answered or the deadline passes. */
    public CompletableFuture<Reply> repeatable(Script script, List<String> keys, List<?> args, long deadline) {
        return submit(script, keys, args, deadline, true);
    }

    public boolean isCluster() {
        return topology.isCluster();
    }

    public boolean isClosed() {
        return closed;
    }

    /** False until a lazy client has reached its server. */
    public boolean hasConnected() {
        return topology.isConnected();
    }

    /** The slots of each master. A deployment that is no cluster has one master with all of them. */
    public List<List<Integer>> slotsByMaster() {
        return List.copyOf(IntStream.range(0, Slots.COUNT)
                .boxed()
                .collect(Collectors.groupingBy(
                        slot -> Optional.ofNullable(topology.master(slot)), LinkedHashMap::new, Collectors.toList()))
                .values());
    }

    /** What to put in another key's name so that a script may use it together with this key. */
    public String tagFor(String key) {
        return isCluster() ? ":" + Slots.tag(Slots.of(key)) : "";
    }

    public Subscriptions subscriptions() {
        return subscriptions;
    }

    /** Fails the calls that are under way and closes our connections. The Redisson client stays open. */
    @Override
    public void close() {
        closed = true;
        lanes.values().forEach(Lane::close);
        subscriptions.close();
    }

    private CompletableFuture<Reply> submit(
            Script script, List<String> keys, List<?> args, long deadline, boolean repeatable) {
        int slot = isCluster() && !keys.isEmpty() ? Slots.of(keys.get(0)) : 0;
        Call call = new Call(
                script, slot, keys, script.replicated() ? replicaWait.withDemand(args) : args, deadline, repeatable);
        route(call, topology.master(slot));
        return call.result;
    }

    private void route(Call call, @Nullable RedisClient server) {
        if (closed) {
            call.lastFailure = new IllegalStateException("the application has shut down");
            call.giveUp(false);
        } else if (server == null || server.isShutdown()) {
            retry(call, requireNonNullElse(topology.connectFailure(), new RedisException("no master is known")));
        } else {
            lane(new Route(server, call.lane)).add(call);
        }
    }

    private Lane lane(Route route) {
        Lane lane = lanes.get(route);
        if (lane == null) {
            lanes.keySet().removeIf(old -> old.server().isShutdown());
            lane = lanes.computeIfAbsent(route, key -> new Lane(key.server(), replicaWait, scheduler, this::retry));
            if (closed) {
                lane.close();
            }
        }
        return lane;
    }

    /** Takes back a call that did not run, or whose lane broke. */
    private void retry(Call call, Throwable reason) {
        call.lastFailure = reason;
        long now = scheduler.now();
        if (now >= call.deadline || (call.mayHaveRun && !call.repeatable)) {
            call.giveUp(false);
            return;
        }
        RedisClient target =
                reason instanceof RedisRedirectException redirect ? topology.master(redirect.getUrl()) : null;
        if (reason instanceof RedisNoScriptException && !call.withText) {
            call.withText = true;
            call.asking = false;
            route(call, topology.master(call.slot));
        } else if (target != null && call.retries++ < 3) {
            call.asking = reason instanceof RedisAskException;
            route(call, target);
        } else {
            call.asking = false;
            long pause = Math.min(LONGEST_PAUSE, FIRST_PAUSE << Math.min(call.retries++, 10));
            scheduler.at(Math.min(now + pause, call.deadline), () -> resume(call, target, reason));
        }
    }

    private void resume(Call call, @Nullable RedisClient target, Throwable reason) {
        if (scheduler.now() >= call.deadline) {
            call.giveUp(false);
        } else if (!call.result.isDone()) {
            call.asking = target != null && reason instanceof RedisAskException;
            route(call, target != null ? target : topology.master(call.slot));
        }
    }
}
