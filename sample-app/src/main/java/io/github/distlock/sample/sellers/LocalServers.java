package io.github.distlock.sample.sellers;

import io.github.distlock.autoconfigure.DistlockAutoConfiguration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.curator.test.InstanceSpec;
import org.apache.curator.test.TestingServer;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.core.env.AbstractEnvironment;
import org.springframework.core.env.MapPropertySource;

/**
 * Stands in for the RedLock and ZooKeeper servers that are not configured, and starts them at first use. A real
 * service has no such class: it sets the two properties.
 */
public final class LocalServers implements DisposableBean {
    private static final String REDLOCK = "distlock.redlock.nodes";
    private static final String ZOOKEEPER = "distlock.zookeeper.connect-string";

    private final String password = UUID.randomUUID().toString();
    private final List<Integer> redlockPorts;
    private final List<Integer> zookeeperPorts;
    private final List<AutoCloseable> redlock = new ArrayList<>();
    private final List<AutoCloseable> zookeeper = new ArrayList<>();

    private LocalServers(Binder settings) {
        List<Integer> ports =
                Stream.generate(InstanceSpec::getRandomPort).distinct().limit(4).toList();
        this.redlockPorts = settings.bind(REDLOCK, String[].class).isBound() ? List.of() : ports.subList(0, 3);
        this.zookeeperPorts = settings.bind(ZOOKEEPER, String.class).isBound() ? List.of() : ports.subList(3, 4);
    }

    /** Picks the ports, and sets the properties before distlock reads them. */
    public static void reserve(GenericApplicationContext context) {
        LocalServers servers = new LocalServers(Binder.get(context.getEnvironment()));
        Map<String, Object> addresses = new HashMap<>();
        if (!servers.redlockPorts.isEmpty()) {
            addresses.put(
                    REDLOCK,
                    servers.redlockPorts.stream()
                            .map(port -> "redis://:" + servers.password + "@127.0.0.1:" + port)
                            .collect(Collectors.joining(",")));
        }
        servers.zookeeperPorts.forEach(port -> addresses.put(ZOOKEEPER, "127.0.0.1:" + port));
        context.getEnvironment().getPropertySources().addLast(new MapPropertySource("local servers", addresses));
        context.registerBean(LocalServers.class, () -> servers);
    }

    /** Locks on servers that only this instance knows cannot guard a stock that others share. */
    String redlockStock() {
        return "redlock" + (redlockPorts.isEmpty() ? "" : redlockPorts);
    }

    String zookeeperStock() {
        return "zookeeper" + (zookeeperPorts.isEmpty() ? "" : zookeeperPorts);
    }

    /** Each server is the embedded Redis of a small context of its own. */
    synchronized void startRedlock() {
        for (int port : redlockPorts.subList(redlock.size(), redlockPorts.size())) {
            AnnotationConfigApplicationContext server = new AnnotationConfigApplicationContext();
            configure(
                    server, Map.of("redis.mode", "embedded", "redis.embedded.port", port, "redis.password", password));
            server.refresh();
            redlock.add(server);
        }
    }

    /** Gives a small context distlock, with these settings and no others. */
    static void configure(AnnotationConfigApplicationContext context, Map<String, Object> settings) {
        context.setEnvironment(new AbstractEnvironment() {});
        context.getEnvironment().getPropertySources().addFirst(new MapPropertySource("settings", settings));
        context.register(DistlockAutoConfiguration.class);
    }

    synchronized void startZookeeper() {
        for (int port : zookeeperPorts.subList(zookeeper.size(), zookeeperPorts.size())) {
            try {
                zookeeper.add(new TestingServer(
                        new InstanceSpec(
                                null,
                                port,
                                -1,
                                -1,
                                true,
                                -1,
                                -1,
                                -1,
                                Map.of(
                                        "clientPortAddress",
                                        "127.0.0.1",
                                        "forceSync",
                                        "no",
                                        "admin.enableServer",
                                        "false"),
                                "127.0.0.1"),
                        true));
            } catch (Exception e) {
                throw new IllegalStateException("The local ZooKeeper did not start", e);
            }
        }
    }

    @Override
    public synchronized void destroy() throws Exception {
        for (AutoCloseable server :
                Stream.concat(redlock.stream(), zookeeper.stream()).toList()) {
            server.close();
        }
    }
}
