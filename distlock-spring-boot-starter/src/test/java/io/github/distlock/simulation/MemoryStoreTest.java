package io.github.distlock.simulation;

import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.lock.LockStoreContract;
import io.github.distlock.internal.lock.redis.LockServer;
import io.github.distlock.internal.lock.redis.RedisLockStore;
import io.github.distlock.internal.lock.store.LockStores;
import io.github.distlock.internal.lock.store.OwnerIds;
import io.github.distlock.internal.lock.store.StoreContext;
import io.github.distlock.testing.App;
import io.github.distlock.testing.Deployment;
import io.github.distlock.testing.Processes;
import io.github.distlock.testing.Server;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.IntUnaryOperator;
import java.util.function.Supplier;

/** The simulation's store keeps the same contract as the real ones, here on real threads and the real clock. */
class MemoryStoreTest extends LockStoreContract<MemoryStoreTest.InMemory> {

    @Override
    protected InMemory deploy() {
        return new InMemory();
    }

    @Override
    protected App newApp(Object... parts) {
        return super.newApp(deployment.store(), List.of(parts));
    }

    static final class InMemory implements Deployment, Link {
        private final long origin = System.nanoTime();
        private final MemoryRedis redis = new MemoryRedis(() -> System.nanoTime() - origin);
        private final ExecutorService server = Executors.newSingleThreadExecutor();

        App.Setup store() {
            return context -> context.registerBean(
                    LockStores.class,
                    () -> {
                        Scheduler scheduler = context.getBean(Scheduler.class);
                        LockServer client = new MemoryServer(redis, this, LONG, scheduler);
                        return new LockStores(
                                Map.of(
                                        "redis",
                                        new RedisLockStore(
                                                client,
                                                new StoreContext(context.getBean(OwnerIds.class), LONG, scheduler))),
                                Set.of(),
                                name -> "no " + name);
                    },
                    definition -> definition.setPrimary(true));
        }

        @Override
        public <T> CompletableFuture<T> call(Supplier<T> operation, boolean repeatable, long deadline) {
            return CompletableFuture.supplyAsync(operation, server);
        }

        @Override
        public void announce(Runnable listener) {
            server.execute(listener);
        }

        @Override
        public List<Server> servers() {
            return List.of();
        }

        /** The application's Redis client is never used, and so never connects. */
        @Override
        public List<String> properties(IntUnaryOperator ports) {
            return List.of("redis.lazy=true", "redis.address=127.0.0.1:" + Processes.freePort());
        }

        @Override
        public List<String> leftovers() {
            return redis.leftovers();
        }

        @Override
        public void close() {
            server.shutdown();
        }
    }
}
