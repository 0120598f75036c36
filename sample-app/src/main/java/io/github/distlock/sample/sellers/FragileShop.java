package io.github.distlock.sample.sellers;

import io.github.distlock.stock.StockAdmin;
import io.github.distlock.stock.StockSnapshot;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.UUID;
import org.apache.curator.test.InstanceSpec;
import org.redisson.api.RedissonClient;
import org.redisson.api.redisnode.RedisNodes;
import org.springframework.boot.autoconfigure.AutoConfigurationPackages;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabase;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabaseBuilder;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabaseType;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.util.FileSystemUtils;
import redis.embedded.RedisServer;

/** Two of the sellers on a Redis and a database of their own, so that a crash touches nothing else. */
public final class FragileShop implements AutoCloseable {
    private final int port = InstanceSpec.getRandomPort();
    private final String password = UUID.randomUUID().toString();
    private final Path folder = Files.createTempDirectory("distlock-crash");
    private final EmbeddedDatabase database = new EmbeddedDatabaseBuilder()
            .generateUniqueName(true)
            .setType(EmbeddedDatabaseType.H2)
            .build();
    private final AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext();
    private final RedisServer redis;

    public FragileShop() throws IOException {
        redis = RedisServer.newRedisServer()
                .bind("127.0.0.1")
                .port(port)
                .setting("dir \"" + folder.toString().replace('\\', '/') + "\"")
                .setting("save \"\"")
                .setting("requirepass " + password)
                .onShutdownForceStop(true)
                .build();
    }

    public void open() throws IOException {
        redis.start();
        LocalServers.configure(
                context,
                Map.of(
                        "redis.address",
                        "127.0.0.1:" + port,
                        "redis.password",
                        password,
                        "distlock.lua.timeout",
                        "30s"));
        AutoConfigurationPackages.register(context, Seller.class.getPackageName());
        context.registerBean(JdbcTransactionManager.class, () -> new JdbcTransactionManager(database));
        context.register(LuaSeller.class, SegmentedSeller.class);
        context.refresh();
    }

    public Seller lua() {
        return context.getBean(LuaSeller.class);
    }

    public Seller ledger() {
        return context.getBean(SegmentedSeller.class);
    }

    public StockSnapshot books(String sku) {
        return context.getBean(StockAdmin.class).snapshot(sku);
    }

    public void saveSnapshot() {
        context.getBean(RedissonClient.class)
                .getRedisNodes(RedisNodes.SINGLE)
                .getInstance()
                .save();
    }

    /** Kills Redis, and starts it again with what it last saved. */
    public void crash() throws IOException {
        redis.stop();
        redis.start();
    }

    @Override
    public void close() throws IOException {
        context.close();
        redis.stop();
        database.shutdown();
        FileSystemUtils.deleteRecursively(folder);
    }
}
