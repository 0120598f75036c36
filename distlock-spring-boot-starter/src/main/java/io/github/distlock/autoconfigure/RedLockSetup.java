package io.github.distlock.autoconfigure;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.github.distlock.internal.SetupException;
import io.github.distlock.internal.lock.redis.LockScripts;
import io.github.distlock.internal.lock.redis.LockServer;
import io.github.distlock.internal.lock.redlock.RedLockStore;
import io.github.distlock.internal.lock.store.LockStore;
import io.github.distlock.internal.redis.Redis;
import java.net.InetSocketAddress;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.springframework.boot.ssl.SslBundle;

/** Makes the redlock store from {@code distlock.redlock}. */
final class RedLockSetup {

    private static final int MIN_NODES = 3;

    private RedLockSetup() {}

    static boolean isConfigured(StoreSettings settings) {
        return !settings.redlock().nodes().isEmpty();
    }

    static Optional<LockStore> create(StoreType.Parts parts) {
        StoreSettings settings = parts.settings();
        List<Address> nodes = nodes(settings);
        if (nodes.isEmpty()) {
            return Optional.empty();
        }
        SslBundle bundle = new Bundles(parts.context()).of(parts.tuning());
        List<RedissonClient> clients = nodes.stream()
                .map(node -> RedissonConfigs.of(
                        Connection.single("distlock.redlock.nodes", node, Connection.Tls.of(node.tls(), bundle)),
                        parts.tuning()))
                .map(config -> Redisson.create(
                        config.setLazyInitialization(true).setNettyThreads(2).setThreads(1)))
                .toList();
        List<Redis> connections = clients.stream()
                .map(client -> new Redis(client, 0, parts.scheduler()))
                .toList();
        List<LockServer> servers = connections.stream()
                .<LockServer>map(redis -> new LockScripts(redis, parts.attemptTimeout(), parts.scheduler()))
                .toList();
        Runnable disconnect = () -> {
            connections.forEach(Redis::close);
            clients.forEach(client -> client.shutdown(0, 2, SECONDS));
        };
        return Optional.of(
                new RedLockStore(servers, parts.ids(), disconnect, parts.attemptTimeout(), parts.scheduler()));
    }

    private static List<Address> nodes(StoreSettings settings) {
        List<Address> nodes =
                Address.parseAll("distlock.redlock.nodes", settings.redlock().nodes(), 6379);
        if (!nodes.isEmpty() && nodes.size() < MIN_NODES) {
            throw new SetupException(
                    "distlock.redlock.nodes has " + nodes.size() + " of the " + MIN_NODES + " servers that it needs",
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
}
