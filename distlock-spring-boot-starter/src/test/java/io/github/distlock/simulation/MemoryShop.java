package io.github.distlock.simulation;

import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.stock.StockContext;
import io.github.distlock.internal.stock.StockProperties;
import io.github.distlock.internal.stock.StockStore;
import io.github.distlock.testing.App;
import io.github.distlock.testing.Processes;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.UnaryOperator;

/** The simulation's stock store under real applications, on real threads and the real clock. */
public final class MemoryShop implements AutoCloseable {
    private final ScriptedRedis redis = new ScriptedRedis(System::currentTimeMillis, UnaryOperator.identity());
    private final ExecutorService server = Executors.newSingleThreadExecutor();
    private final List<App> apps = new ArrayList<>();

    /** The application's Redis client is never used, and so never connects. */
    public App open(Object... parts) {
        StockStore store = redis.through((script, deadline) -> CompletableFuture.supplyAsync(script, server));
        App.Setup inMemory = context -> context.registerBean(
                StockContext.class,
                () -> new StockContext(
                        store,
                        context.getBean(StockProperties.class),
                        Duration.ofSeconds(30),
                        context.getBean(Scheduler.class),
                        new Random()),
                definition -> definition.setPrimary(true));
        apps.add(new App(
                inMemory, List.of(parts), "redis.lazy=true", "redis.address=127.0.0.1:" + Processes.freePort()));
        return apps.get(apps.size() - 1);
    }

    public Keyspace keyspace() {
        return redis.keyspace();
    }

    @Override
    public void close() {
        apps.forEach(App::close);
        server.shutdown();
    }
}
