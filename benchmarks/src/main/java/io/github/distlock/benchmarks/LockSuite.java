package io.github.distlock.benchmarks;

import static java.util.Objects.requireNonNull;

import io.github.distlock.testing.Deployment;
import io.github.distlock.testing.RedisProcess;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.springframework.integration.redis.util.RedisLockRegistry.RedisLockType;

/** Locks, against the peers and across the stores. */
final class LockSuite {

    private final Bench bench;
    private final Map<String, List<Locker>> clients = new LinkedHashMap<>();

    LockSuite(Bench bench) {
        this.bench = bench;
    }

    void run() {
        add("distlock", 8, () -> Locker.distlock(bench, bench.redis));
        add("lock4j", 8, () -> Locker.lock4j(bench));
        add("RLock", 8, () -> Locker.rlock(bench, bench.redis.port()));
        add(
                "Spring Integration",
                8,
                () -> Locker.springIntegration(bench, bench.redis.port(), RedisLockType.SPIN_LOCK));
        add(
                "Spring Integration, pub/sub",
                8,
                () -> Locker.springIntegration(bench, bench.redis.port(), RedisLockType.PUB_SUB_LOCK));
        clients.forEach((name, library) -> bench.warmUp(bench.contestant(name, 8, Locker.calls(library, 8, () -> {}))));
        compare("1 thread, no contention", 1, 1, 1, () -> {});
        compare("64 threads, 64 keys", 1, 64, 64, () -> {});
        compare("One hot key, 8 clients x 1 thread, empty body", 8, 8, 1, () -> {});

        add(
                "distlock, handoff-window 0",
                2,
                () -> Locker.distlock(bench, bench.redis, "distlock.lock.handoff-window=0"));
        compare("One hot key, 2 clients x 32 threads, empty body", 2, 64, 1, () -> {});

        Lock inProcess = new ReentrantLock(true);
        add("in-process fair lock", 2, () -> Locker.of(key -> inProcess));
        compare("One hot key, 2 clients x 32 threads, GET then SET", 2, 64, 1, bench.getThenSet());
    }

    void compareStores() {
        Map<String, Deployment> stores = new LinkedHashMap<>();
        Stream.of("single", "sentinel", "redlock", "zookeeper")
                .forEach(name -> stores.put(name, bench.closing(Deployment.of(name))));
        stores.forEach((name, store) -> add(name, 1, () -> Locker.distlock(bench, store)));
        for (int threads : List.of(1, 64)) {
            bench.compare(
                    "Stores, " + (threads == 1 ? "1 thread" : "64 threads, 64 keys"),
                    stores.entrySet().stream()
                            .map(store -> new Contestant(
                                    store.getKey(),
                                    threads,
                                    Locker.calls(requireNonNull(clients.get(store.getKey())), threads, () -> {}),
                                    store.getValue().servers().stream()
                                            .filter(RedisProcess.class::isInstance)
                                            .map(RedisProcess.class::cast)
                                            .filter(RedisProcess::isMaster)
                                            .toList()))
                            .toArray(Contestant[]::new));
        }
    }

    private void add(String name, int count, Supplier<Locker> client) {
        clients.put(name, Stream.generate(client).limit(count).toList());
    }

    private void compare(String workload, int clientCount, int threads, int keys, Runnable body) {
        bench.compare(
                workload,
                clients.entrySet().stream()
                        .map(library -> bench.contestant(
                                library.getKey(),
                                threads,
                                Locker.calls(library.getValue().subList(0, clientCount), keys, body)))
                        .toArray(Contestant[]::new));
    }
}
