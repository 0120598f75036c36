package io.github.distlock.autoconfigure;

import io.github.distlock.internal.Futures;
import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.SetupException;
import io.github.distlock.internal.lock.LockStore;
import io.github.distlock.internal.lock.LockStores;
import io.github.distlock.internal.lock.redis.RedisLockStore;
import io.github.distlock.internal.lock.redlock.RedLockStore;
import io.github.distlock.internal.lock.zookeeper.ZooKeeperLockStore;
import io.github.distlock.internal.redis.Redis;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.retry.RetryNTimes;
import org.apache.zookeeper.client.ConnectStringParser;
import org.jspecify.annotations.Nullable;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;
import org.springframework.boot.ssl.SslBundle;
import org.springframework.context.ApplicationContext;
import org.springframework.util.Assert;
import org.springframework.util.ClassUtils;
import org.springframework.util.StringUtils;

/** Makes each lock store that the application has configured. */
final class StoreFactory {
    private static final int MIN_REDLOCK_NODES = 3;

    private final Settings settings;
    private final Duration attemptTimeout;
    private final Scheduler scheduler;

    StoreFactory(Settings settings, Scheduler scheduler) {
        this.settings = settings;
        this.attemptTimeout = settings.distlock.lock().attemptTimeout();
        this.scheduler = scheduler;
    }

    LockStores create(Redis redis, Connector connector, ApplicationContext context) {
        List<Address> redLockNodes = redLockNodes();
        Map<String, LockStore> stores = new LinkedHashMap<>();
        RedisLockStore onRedis = new RedisLockStore(redis, attemptTimeout, scheduler);
        stores.put("redis", onRedis);
        String ensemble = Settings.blankToNull(settings.distlock.zookeeper().connectString());
        if (ClassUtils.isPresent(
                "org.apache.curator.framework.recipes.locks.InterProcessMutex", context.getClassLoader())) {
            new WithCurator().store(ensemble, context).ifPresent(store -> stores.put("zookeeper", store));
        } else if (ensemble != null) {
            throw new SetupException(
                    "distlock.zookeeper.connect-string is set, but Curator is missing",
                    "Add the dependency org.apache.curator:curator-recipes");
        }
        if (!redLockNodes.isEmpty()) {
            SslBundle bundle =
                    connector.bundle("redis.ssl.bundle", settings.redis.ssl().bundle());
            stores.put(
                    "redlock",
                    new RedLockStore(
                            redLockNodes.stream()
                                    .map(node -> redLockClient(node, bundle))
                                    .toList(),
                            attemptTimeout,
                            scheduler));
        }
        Set<String> inUse = Stream.of("redis", settings.defaultStore())
                .filter(name -> connector.expectsRedis() || !name.equals("redis"))
                .collect(Collectors.toSet());
        LockStores all = new LockStores(stores, inUse);
        if (!stores.containsKey(settings.defaultStore())) {
            all.close();
            throw new SetupException(
                    "distlock.lock.store is " + settings.defaultStore() + ", but "
                            + LockStores.whyMissing(settings.defaultStore()),
                    "Configure it, or choose another store");
        }
        if (redis.hasConnected()) {
            Futures.await(onRedis.warnOfEviction());
        }
        return all;
    }

    private List<Address> redLockNodes() {
        List<Address> nodes = Address.parseAll(
                "distlock.redlock.nodes", settings.distlock.redlock().nodes(), 6379);
        if (!nodes.isEmpty() && nodes.size() < MIN_REDLOCK_NODES) {
            throw new SetupException(
                    "distlock.redlock.nodes has " + nodes.size() + " of the " + MIN_REDLOCK_NODES
                            + " servers that it needs",
                    "List three or more independent servers, or use the redis store");
        }
        Set<String> seen = new HashSet<>();
        for (Address node : nodes) {
            if (!seen.add(
                    new InetSocketAddress(node.host(), node.port()).toString().replaceFirst("^.*/(?!<)", ""))) {
                throw new SetupException(
                        "distlock.redlock.nodes has the server " + node + " twice",
                        "List each server once; two databases of one server fail together");
            }
        }
        return nodes;
    }

    private RedissonClient redLockClient(Address node, @Nullable SslBundle bundle) {
        Config config = RedissonConfigs.of(Connection.single("distlock.redlock.nodes", node, bundle), settings.redis);
        return Redisson.create(
                config.setLazyInitialization(true).setNettyThreads(2).setThreads(1));
    }

    /** A class of its own, since Curator is optional. */
    private final class WithCurator {
        Optional<LockStore> store(@Nullable String ensemble, ApplicationContext context) {
            if (ensemble == null) {
                return Optional.ofNullable(
                                context.getBeanProvider(CuratorFramework.class).getIfUnique())
                        .map(curator -> new ZooKeeperLockStore(curator, false, attemptTimeout, scheduler));
            }
            String servers = StringUtils.trimAllWhitespace(ensemble);
            try {
                Assert.notEmpty(new ConnectStringParser(servers).getServerAddresses(), "it has no server");
            } catch (IllegalArgumentException e) {
                throw new SetupException(
                        "distlock.zookeeper.connect-string is '" + ensemble + "'",
                        "Write it like zk-a:2181,zk-b:2181,zk-c:2181",
                        e);
            }
            int session = RedissonConfigs.millis(settings.distlock.zookeeper().sessionTimeout());
            CuratorFramework curator = CuratorFrameworkFactory.builder()
                    .connectString(servers)
                    .sessionTimeoutMs(session)
                    .connectionTimeoutMs(Math.min(session, 15_000))
                    .retryPolicy(new RetryNTimes(3, 100))
                    .ensembleTracker(false)
                    .build();
            return Optional.of(new ZooKeeperLockStore(curator, true, attemptTimeout, scheduler));
        }
    }
}
