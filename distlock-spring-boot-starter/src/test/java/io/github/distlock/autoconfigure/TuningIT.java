package io.github.distlock.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.distlock.testing.App;
import io.github.distlock.testing.OnRedis;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.redisson.api.RedissonClient;
import org.redisson.config.BaseMasterSlaveServersConfig;
import org.redisson.config.Config;
import org.redisson.config.ReadMode;

/** The settings that shape the client for the application's own commands. */
class TuningIT extends OnRedis {
    private static final List<String> POOL =
            List.of("redis.pool.size=9", "redis.pool.min-idle=3", "redis.pool.subscription-size=5");

    @Test
    void aSingleServerGetsThePoolSizes() {
        assertThat(app(POOL).get(RedissonClient.class).getConfig().useSingleServer())
                .extracting("connectionPoolSize", "connectionMinimumIdleSize", "subscriptionConnectionPoolSize")
                .containsExactly(9, 3, 5);
    }

    @ParameterizedTest
    @CsvSource({
        "cluster, '', MASTER",
        "cluster, replica, SLAVE",
        "cluster, Any, MASTER_SLAVE",
        "sentinel, '', MASTER",
        "sentinel, REPLICA, SLAVE"
    })
    void mastersAndReplicasGetThePoolSizesAndTheReadMode(String mode, String readMode, ReadMode expected) {
        App app = closing(new App(
                POOL,
                "redis.lazy=true",
                "redis.mode=" + mode,
                "redis.nodes=" + redis.address(),
                "redis.master-name=" + (mode.equals("sentinel") ? "main" : ""),
                "redis.read-mode=" + readMode));
        Config config = app.get(RedissonClient.class).getConfig();
        BaseMasterSlaveServersConfig<?> servers =
                config.isClusterConfig() ? config.useClusterServers() : config.useSentinelServers();
        assertThat(servers)
                .extracting(
                        "readMode",
                        "masterConnectionPoolSize",
                        "slaveConnectionPoolSize",
                        "masterConnectionMinimumIdleSize",
                        "slaveConnectionMinimumIdleSize",
                        "subscriptionConnectionPoolSize")
                .containsExactly(expected, 9, 9, 3, 3, 5);
    }
}
