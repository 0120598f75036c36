package io.github.distlock.simulation;

import io.github.distlock.DistlockException;
import io.github.distlock.internal.lock.engine.DefaultLockHandle;
import io.github.distlock.internal.lock.redis.LockServer;
import io.github.distlock.lock.LockType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CancellationException;

/** Checks a schedule against docs/reference/guarantees.md, whose numbers the messages cite. */
final class Guarantees {

    /** What prompt messages and the watchdog's tick may add to a promised time. */
    private static final long SLACK = World.millis(30);

    private static final long POLL = World.millis(500);

    private final World world;
    /** Asking a handle makes it look at the clock, which would hide a watchdog that does not. So only some schedules ask. */
    private final boolean asksHandles;

    private final boolean prompt;
    private final List<Caller> waiting = new ArrayList<>();
    private final List<Caller> working = new ArrayList<>();
    private final Map<List<Object>, Long> goneSince = new HashMap<>();
    private final Map<String, Long> lastHeld = new HashMap<>();
    private final Map<String, Long> highestToken = new HashMap<>();
    private final Map<String, Caller> keptBy = new HashMap<>();
    private String violation;

    Guarantees(World world) {
        this.world = world;
        this.asksHandles = world.oneIn(2);
        this.prompt = world.isPrompt();
    }

    void waits(Caller caller) {
        world.record("waits", caller);
        waiting.add(caller);
    }

    void answered(Caller caller, Optional<DefaultLockHandle> granted, Throwable failure) {
        waiting.remove(caller);
        if (failure != null) {
            world.record(failure.getClass().getSimpleName(), caller);
            require(
                    failure instanceof DistlockException || failure instanceof CancellationException,
                    "A wait ended in " + failure,
                    caller);
        } else if (granted.isEmpty()) {
            world.record("busy", caller);
            require(
                    now() >= caller.startedAt + caller.request.waitTime(),
                    "A lock was called busy before the wait was over",
                    caller);
        } else {
            world.record(
                    granted.get().granted().isEmpty()
                            ? "re-entered"
                            : caller.request.permits() > 1 ? "permit" : caller.request.type(),
                    caller);
            granted.get().granted().forEach(holder -> checkGrant(caller, holder.key(), granted.get()));
        }
    }

    void works(Caller caller) {
        working.add(caller);
        if (caller.request.minHold() > 0 && !caller.request.shared()) {
            caller.request.keys().forEach(key -> keptBy.put(key, caller));
        }
    }

    void leaves(Caller caller) {
        working.remove(caller);
    }

    void committed(Caller caller, long askedAt) {
        world.record("committed", caller);
        for (String key : caller.request.keys()) {
            require(
                    world.majority(caller.instance.clients, client -> client.hasConfirmed(key, askedAt)),
                    "6: A transaction committed with no word from the store",
                    caller);
        }
    }

    void afterStep() {
        for (Caller caller : waiting) {
            checkWait(caller);
        }
        for (Caller caller : working) {
            for (String key : caller.request.keys()) {
                checkWork(caller, key);
            }
        }
        if (violation != null) {
            throw new AssertionError(violation);
        }
    }

    /** When every call has ended and the faults have stopped. */
    void atTheEnd(List<Instance> instances) {
        require(waiting.isEmpty() && working.isEmpty(), "2: Calls never ended", List.of(waiting, working));
        for (Instance instance : instances) {
            require(instance.engine.usage().isIdle(), "3: An engine still remembers a key", instance.name);
            world.servers.stream()
                    .flatMap(MemoryRedis::unreleased)
                    .filter(owner -> owner.startsWith(instance.name) && !instance.isShutDown())
                    .forEach(owner -> fail("3, 4: An owner never gave back its lock or its place", owner));
        }
        afterStep();
    }

    /** It is thrown after the step, since a future would swallow it. */
    void fail(String problem, Object subject) {
        if (violation == null) {
            violation = problem + ": " + subject;
        }
    }

    void require(boolean holds, String problem, Object subject) {
        if (!holds) {
            fail(problem, subject);
        }
    }

    private void checkGrant(Caller caller, String key, DefaultLockHandle handle) {
        if (!caller.request.shared()) {
            long token = handle.fencingToken(key);
            if (token % LockServer.TOKENS_PER_GRANT > 0) {
                world.record("hand-off", caller);
            }
            require(token > highestToken.getOrDefault(key, 0L) || wasTaken(key), "7: A token did not rise", caller);
            highestToken.merge(key, token, Math::max);
        }
        if (!prompt
                || world.faults.contains(World.Fault.KEY_LOSS)
                || world.faults.contains(World.Fault.FORCED_RELEASE)) {
            return;
        }
        Caller keeper = keptBy.get(key);
        require(
                keeper == null || now() >= keeper.first.startedAt + keeper.request.minHold() * 98 / 100,
                "A lock was granted within another's minimum hold",
                caller);
        for (Caller other : waiting) {
            boolean queued = !other.instance.isShutDown()
                    && other.request.type() != LockType.EXCLUSIVE
                    && !other.request.shared()
                    && other.request.keys().equals(List.of(key));
            require(
                    !queued
                            || caller.request.type() == LockType.EXCLUSIVE
                            || other.startedAt + SLACK > caller.startedAt
                            || now() >= other.startedAt + other.request.waitTime(),
                    "8: A waiting writer was overtaken",
                    other);
        }
    }

    private void checkWait(Caller caller) {
        long deadline = caller.startedAt + caller.request.waitTime() + Instance.ATTEMPT_TIMEOUT.toNanos();
        require(
                now() <= Math.max(deadline, caller.instance.jvm.pausedUntil()),
                "2: A wait outlasted its deadline",
                caller);
        if (prompt && caller.request.type() == LockType.EXCLUSIVE && !caller.instance.isShutDown()) {
            long idleSince = caller.startedAt;
            for (String key : caller.request.keys()) {
                if (world.servers.stream().anyMatch(server -> server.has(key, "") || server.hasTaken(key, ""))) {
                    lastHeld.put(key, now());
                }
                idleSince = Math.max(idleSince, lastHeld.getOrDefault(key, 0L));
            }
            require(
                    now() - idleSince <= POLL + Instance.LEASE.toNanos() + SLACK,
                    "A caller went on waiting for a free lock",
                    caller);
        }
    }

    private void checkWork(Caller caller, String key) {
        Instance instance = caller.instance;
        if (world.majority(world.servers, server -> server.has(key, instance.name))) {
            // A late copy of its acquire may have put it back.
            goneSince.remove(List.of(caller, key));
        } else {
            long limit = prompt && caller.request.renewed() ? Instance.LEASE.toNanos() / 3 : caller.request.lease();
            long since = goneSince.computeIfAbsent(List.of(caller, key), absent -> now());
            require(
                    caller.toldOfLoss || now() <= Math.max(since + limit, instance.jvm.pausedUntil()) + SLACK,
                    "5: A loss was not reported in time",
                    caller);
            boolean hasRunOut = !world.majority(
                    world.servers, server -> server.has(key, instance.name) || server.hasTaken(key, instance.name));
            require(
                    !hasRunOut || !asksHandles || !caller.handle.isHeld(),
                    "1, 5: A handle is held, but its lease has run out in the store",
                    caller);
        }
        require(!instance.isShutDown() || !caller.handle.isHeld(), "A handle is held after the shutdown", caller);
        for (Caller other : working) {
            if (other.first != caller.first && other.request.keys().contains(key) && !mayShare(caller, other)) {
                require(
                        wasTaken(key) || !caller.handle.isHeld() || !other.handle.isHeld(),
                        "1: Two callers hold one lock",
                        List.of(caller, other));
            }
        }
    }

    private static boolean mayShare(Caller one, Caller other) {
        return one.request.permits() > 1
                ? other.request.permits() > 1 && one.handle.permit() != other.handle.permit()
                : one.request.type() == LockType.READ && other.request.type() == LockType.READ;
    }

    /** The one case in which there may be two holders who both believe in their lock. */
    private boolean wasTaken(String key) {
        return world.servers.stream().anyMatch(server -> server.hasTaken(key, ""));
    }

    private long now() {
        return world.time.now();
    }
}
