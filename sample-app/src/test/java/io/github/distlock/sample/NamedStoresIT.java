package io.github.distlock.sample;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.curator.test.InstanceSpec;
import org.apache.curator.test.TestingServer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import redis.embedded.RedisServer;

/** Two instances whose properties name RedLock and ZooKeeper servers, which the test starts. */
@Timeout(300)
class NamedStoresIT {
    private final Deque<AutoCloseable> opened = new ArrayDeque<>();

    @AfterEach
    void stop() throws Exception {
        while (!opened.isEmpty()) {
            opened.pop().close();
        }
    }

    @Test
    void bothInstancesSellOneStockUnderLocksOnThoseServers() throws Exception {
        List<RedisServer> redlock = List.of(redis(), redis(), redis());
        int port = InstanceSpec.getRandomPort();
        Map<String, Object> settings =
                Map.of("clientPortAddress", "127.0.0.1", "forceSync", "no", "admin.enableServer", "false");
        TestingServer zookeeper = closing(
                new TestingServer(new InstanceSpec(null, port, -1, -1, true, -1, -1, -1, settings, "127.0.0.1"), true));
        String[] properties = {
            "--redis.mode=single",
            "--redis.address=" + address(redis()),
            "--distlock.redlock.nodes="
                    + redlock.stream().map(NamedStoresIT::address).collect(Collectors.joining(",")),
            "--distlock.zookeeper.connect-string=127.0.0.1:" + port
        };
        List<Instance> instances = List.of(closing(new Instance(properties)), closing(new Instance(properties)));
        instances.get(0).post("/stock/reset?units=100");

        redlock.get(0).stop();
        for (String strategy : List.of("redlock", "zookeeper")) {
            assertThat(ShopIT.sold(200, i -> instances.get(i % 2).post("/deduct_stock?strategy=" + strategy)))
                    .isEqualTo(100);
            assertThat(instances).allMatch(instance -> instance.get("/stock").contains("\"" + strategy + "\":0"));
        }
        assertThat(instances)
                .as("they have started no server")
                .allMatch(instance -> instance.process.descendants().findAny().isEmpty());

        redlock.get(1).stop();
        zookeeper.stop();
        assertThat(Stream.of("redlock", "zookeeper", "lock")
                        .parallel()
                        .map(strategy -> instances
                                .get(0)
                                .post("/deduct_stock?strategy=" + strategy)
                                .statusCode()))
                .containsExactly(503, 503, 200);
    }

    private RedisServer redis() throws IOException {
        RedisServer server = RedisServer.newRedisServer()
                .bind("127.0.0.1")
                .port(InstanceSpec.getRandomPort())
                .setting("save \"\"")
                .build();
        server.start();
        opened.push(server::stop);
        return server;
    }

    private static String address(RedisServer server) {
        return "127.0.0.1:" + server.ports().get(0);
    }

    private <T extends AutoCloseable> T closing(T resource) {
        opened.push(resource);
        return resource;
    }
}
