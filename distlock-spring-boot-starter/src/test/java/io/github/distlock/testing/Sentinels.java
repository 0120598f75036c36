package io.github.distlock.testing;

import static io.github.distlock.testing.Conditions.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.function.IntUnaryOperator;
import java.util.stream.Stream;

/** A master, two replicas and three sentinels. */
public final class Sentinels implements Deployment {
    private final List<RedisProcess> servers = new ArrayList<>();
    private final List<RedisProcess> sentinels = new ArrayList<>();

    public Sentinels() {
        RedisProcess master = new RedisProcess();
        servers.add(master);
        Stream.generate(() -> new RedisProcess("replicaof 127.0.0.1 " + master.port()))
                .limit(2)
                .forEach(servers::add);
        master.awaitReplicas(2);
        Stream.generate(() -> new RedisProcess(
                        "sentinel monitor main 127.0.0.1 " + master.port() + " 2",
                        "sentinel down-after-milliseconds main 1000",
                        "sentinel failover-timeout main 3000",
                        "sentinel parallel-syncs main 2"))
                .limit(3)
                .forEach(sentinels::add);
        awaitSettled();
    }

    public RedisProcess master() {
        Object port = sentinels
                .get(0)
                .list("SENTINEL", "get-master-addr-by-name", "main")
                .get(1);
        return servers.stream()
                .filter(server -> port.equals(String.valueOf(server.port())))
                .findAny()
                .orElseThrow();
    }

    @Override
    public List<RedisProcess> servers() {
        return servers;
    }

    @Override
    public List<String> properties(IntUnaryOperator ports) {
        return List.of(
                "redis.mode=sentinel",
                "redis.master-name=main",
                "redis.nodes=" + Deployment.addresses(sentinels, port -> port));
    }

    @Override
    public List<String> leftovers() {
        return Deployment.leftovers(List.of(master()));
    }

    @Override
    public void awaitSettled() {
        eventually(() -> {
            for (RedisProcess sentinel : sentinels) {
                assertThat(sentinel.info("master0"))
                        .contains("status=ok", master().address(), "slaves=2", "sentinels=3");
                assertThat(sentinel.list("SENTINEL", "master", "main")).containsSequence("flags", "master");
            }
            assertThat(master().onlineReplicas()).isEqualTo(2);
        });
        master().awaitReplicas(2);
    }

    @Override
    public void close() {
        sentinels.forEach(Server::close);
        servers.forEach(Server::close);
    }
}
