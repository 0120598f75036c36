package io.github.distlock.benchmarks;

import static io.github.distlock.testing.Conditions.finish;
import static io.github.distlock.testing.Conditions.inThread;
import static io.github.distlock.testing.Conditions.inThreads;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;

import io.github.distlock.OutcomeUnknownException;
import io.github.distlock.StoreUnavailableException;
import io.github.distlock.lua.LuaCall;
import io.github.distlock.testing.App;
import io.github.distlock.testing.RedisProcess;
import io.github.distlock.testing.Relay;
import io.github.distlock.testing.Sentinels;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

/** What waiting for replicas costs, and what a failover forgets when not all of them are waited for. */
final class ReplicaSuite {
    private static final int FAILOVERS = 3;
    private static final LuaCall NOTE =
            LuaCall.source("return redis.call('SADD', KEYS[1], ARGV[1])").keys("ids");

    private final AtomicLong ids = new AtomicLong();
    private final Bench bench;

    ReplicaSuite(Bench bench) {
        this.bench = bench;
    }

    void run() {
        Sentinels redis = bench.closing(new Sentinels());
        Calls.loadCounter(redis.master());
        List<Contestant> busy = contestants(redis, 64);
        busy.forEach(contestant -> Round.run(contestant, ofSeconds(5)));
        bench.compare("Two replicas, 1 thread", contestants(redis, 1).toArray(Contestant[]::new));
        bench.compare("Two replicas, 64 threads", busy.toArray(Contestant[]::new));
        bench.report.table(
                "Promoting a replica that lags", "min-replicas", "delay each way, ms", "acknowledged", "forgotten");
        for (String minReplicas : List.of("", "1")) {
            for (int delay : List.of(0, 10, 200)) {
                long acknowledged = 0;
                long forgotten = 0;
                for (int i = 0; i < FAILOVERS; i++) {
                    Set<Object> answered = ConcurrentHashMap.newKeySet();
                    Set<Object> kept = promote(minReplicas, delay, answered);
                    acknowledged += answered.size();
                    forgotten +=
                            answered.stream().filter(id -> !kept.contains(id)).count();
                }
                bench.report.row(minReplicas.isEmpty() ? "unset" : minReplicas, delay, acknowledged, forgotten);
            }
        }
    }

    private List<Contestant> contestants(Sentinels redis, int threads) {
        List<Contestant> contestants = new ArrayList<>();
        List<RedisProcess> counted = List.of(redis.master());
        for (String wait : List.of("", ", no wait")) {
            String setting = "distlock.lock.min-replicas=" + (wait.isEmpty() ? "" : "0");
            App app = bench.app(redis, setting, ScriptSuite.Ours.class);
            contestants.addAll(List.of(
                    new Contestant("script" + wait, threads, Calls.script(app), counted),
                    new Contestant("order" + wait, threads, Calls.order(app), counted),
                    new Contestant(
                            "lock and release" + wait,
                            threads,
                            Locker.calls(List.of(Locker.distlock(bench, redis, setting)), threads, () -> {}),
                            counted)));
        }
        return contestants;
    }

    /** Eight threads note ids for two seconds, and the slower of two replicas is promoted. Gives the ids that it has. */
    private Set<Object> promote(String minReplicas, int delay, Set<Object> answered) {
        try (RedisProcess master = new RedisProcess();
                RedisProcess near = master.addReplica();
                Relay link = new Relay(master.port());
                RedisProcess far = new RedisProcess("replicaof 127.0.0.1 " + link.port());
                Relay address = new Relay(master.port());
                App app = new App(address, "distlock.lock.min-replicas=" + minReplicas)) {
            master.awaitReplicas(2);
            link.delay(ofMillis(delay));
            AtomicBoolean promoted = new AtomicBoolean();
            Future<Boolean> callers = inThread(() -> {
                inThreads(8, thread -> {
                    while (!promoted.get()) {
                        note(app, answered);
                    }
                });
                return true;
            });
            LockSupport.parkNanos(ofSeconds(2).toNanos());
            address.turnTo(far);
            far.call("REPLICAOF", "NO", "ONE");
            LockSupport.parkNanos(ofMillis(500).toNanos());
            near.call("REPLICAOF", "127.0.0.1", far.port());
            promoted.set(true);
            finish(callers);
            return Set.copyOf(far.list("SMEMBERS", "ids"));
        }
    }

    private void note(App app, Set<Object> answered) {
        String id = Long.toString(ids.incrementAndGet());
        try {
            app.lua().execute(NOTE.args(id), long.class);
            answered.add(id);
        } catch (OutcomeUnknownException | StoreUnavailableException unanswered) {
            // Nothing was promised for it.
        }
    }
}
