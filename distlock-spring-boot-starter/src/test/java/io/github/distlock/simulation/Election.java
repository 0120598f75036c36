package io.github.distlock.simulation;

import static java.time.Duration.ofMillis;

import io.github.distlock.lock.LockOptions;
import io.github.distlock.lock.LockType;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** One candidate on each instance, and the promises of leader election. Candidates come and go for a few seconds. */
final class Election {

    static final String KEY = "leader";

    private static final int ACTIVE_MILLIS = 2500;
    private static final long SLACK = World.millis(30);
    private static final long PAUSE = World.millis(1000);

    private final World world;
    private final Guarantees guarantees;
    private final boolean prompt;
    private final List<Leader> leaders;
    private final Map<Leader, Long> lastLed = new HashMap<>();
    private final Map<Leader, Long> lastOwned = new HashMap<>();
    private long lastTaken;

    Election(World world, Guarantees guarantees, List<Instance> instances) {
        this.world = world;
        this.guarantees = guarantees;
        this.prompt = world.isPrompt()
                && !world.faults.contains(World.Fault.KEY_LOSS)
                && !world.faults.contains(World.Fault.FORCED_RELEASE);
        LockOptions options = LockOptions.key(KEY)
                .waitTime(ofMillis(world.pick(List.of(400, 60_000))))
                .type(world.servers.size() == 1 && world.oneIn(3) ? LockType.FAIR : LockType.EXCLUSIVE);
        this.leaders = instances.stream()
                .map(instance -> new Leader(world, instance, options))
                .toList();
        leaders.forEach(this::plan);
    }

    void afterStep() {
        long now = world.time.now();
        for (Leader leader : leaders) {
            if (leader.standing && leader.instance.isShutDown()) {
                leader.standDown();
            }
            if (world.majority(world.servers, server -> server.has(KEY, leader.instance.name))) {
                lastOwned.put(leader, now);
                lastTaken = now;
            }
            if (leader.handle != null) {
                lastLed.put(leader, now);
                checkTerm(leader);
            }
            guarantees.require(
                    !leader.candidate.isLeader() || (leader.handle != null && leader.standing),
                    "An instance with no work calls itself the leader",
                    leader);
        }
        for (Leader leader : leaders) {
            checkVacancy(leader);
        }
    }

    private void plan(Leader leader) {
        VirtualTime.Jvm jvm = leader.instance.jvm;
        Runnable stand = () -> {
            lastLed.merge(leader, world.time.now() - PAUSE, Math::max);
            leader.stand();
        };
        jvm.later(world.upTo(50), stand);
        if (world.oneIn(2)) {
            long leaves = World.millis(50) + world.upTo(1000);
            jvm.later(leaves, leader::standDown);
            jvm.later(leaves + world.upTo(world.oneIn(2) ? 2 : 600), stand);
        }
        // Later than any pause, which could otherwise reorder it.
        jvm.later(World.millis(ACTIVE_MILLIS), leader::standDown);
    }

    private void checkTerm(Leader leader) {
        guarantees.require(
                leader.standing || leader.interrupted,
                "Term went on uninterrupted after its candidate had stood down",
                leader);
        long owned = Math.max(
                lastOwned.getOrDefault(leader, 0L) + Instance.LEASE.toNanos(), leader.instance.jvm.pausedUntil());
        guarantees.require(
                leader.interrupted || world.time.now() <= owned + Instance.ATTEMPT_TIMEOUT.toNanos() + SLACK,
                "A leader that lost its lock was not interrupted",
                leader);
        boolean taken = world.servers.stream().anyMatch(server -> server.hasTaken(KEY, ""));
        for (Leader other : leaders) {
            if (!other.equals(leader) && other.handle != null && !taken) {
                guarantees.require(
                        !leader.handle.isHeld() || !other.handle.isHeld(),
                        "1: Two leaders hold one lock",
                        List.of(leader, other));
                guarantees.require(
                        !prompt || leader.instance.isShutDown() || other.instance.isShutDown(),
                        "Two leaders work at once",
                        List.of(leader, other));
            }
        }
    }

    /** A waiter that died in the queue holds the others up, as the guarantees allow. */
    private void checkVacancy(Leader leader) {
        if (prompt && leader.standing && leaders.stream().noneMatch(each -> each.instance.isShutDown())) {
            long due = Math.max(lastTaken, lastLed.get(leader) + PAUSE) + World.millis(600);
            guarantees.require(world.time.now() <= due, "The lock was free, and a candidate did not lead", leader);
        }
    }
}
