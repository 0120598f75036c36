package io.github.distlock.autoconfigure;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.distlock.lock.LockOptions;
import io.github.distlock.testing.App;
import io.github.distlock.testing.Independent;
import io.github.distlock.testing.OnRedis;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.core.env.SystemEnvironmentPropertySource;

/** Properties that look like ours, but are the application's own or were left over from Boot 2. */
class OthersSettingsIT extends OnRedis {
    private static final String FOREIGN =
            "redis.database=shop|redis.timeout=0|redis.connect-timeout=-1|redis.ssl=true|redis.read-mode=slave"
                    + "|redis.pool.min-idle=0|redis.pool.size=${NO_SUCH_VARIABLE}|redis.password=${NO_SUCH_VARIABLE}|redis.master-name=cache"
                    + "|redis.embedded=false|redis.embedded.port=-1|redis.nodes[0].host=cache|redis.lazy=never|redis.pool.min-idle=100|redis=cache";

    static Stream<String> foreign() {
        return Stream.concat(Stream.of(FOREIGN.split("\\|")), Stream.of(FOREIGN));
    }

    @ParameterizedTest
    @MethodSource("foreign")
    void withBootsConnectionTheRestOfRedisIsNotOurs(String properties) {
        assertLocksHere(closing(new App(boots(), List.of(properties.split("\\|")))));
    }

    @Test
    void whatWeCanReadStillTunesBootsConnection(CapturedOutput log) {
        App app = closing(new App(boots(), "redis.timeout=0", "redis.connect-timeout=7s", "redis.pool.size=5"));
        assertThat(app.get(RedissonClient.class).getConfig().useSingleServer())
                .extracting("timeout", "connectTimeout", "connectionPoolSize")
                .containsExactly(3000, 7000, 5);
        assertThat(log).contains("redis.timeout is too short");
    }

    @Test
    void withTheApplicationsClientNoneOfItIsOurs() {
        Config config = new Config();
        config.useSingleServer().setAddress("redis://" + redis.address());
        RedissonClient own = Redisson.create(config);
        closing(own::shutdown);
        assertLocksHere(closing(new App(
                App.bean(RedissonClient.class, own),
                List.of(FOREIGN.split("\\|")),
                "redis.mode=standalone",
                "redis.nodes=a b")));
    }

    @Test
    void withAnotherDefaultStoreOnlyWhatPointsToAnotherRedisIsRefused(CapturedOutput log) {
        Independent servers = closing(new Independent(3));
        closing(new App(servers, "redis.database=shop", "redis.timeout=0"))
                .locks()
                .run(
                        LockOptions.key("k").waitTime(ofSeconds(60)),
                        lock -> assertThat(servers.leftovers()).contains("lock:k"));
        assertThat(log).contains("redis.database is 'shop'");
        assertThat(App.refusal(servers, "redis.host=cache")).contains("redis.host is set");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = ';',
            value = {
                "redis.mode=singel; redis.mode is 'singel'",
                "redis.address=${NO_SUCH_VARIABLE}; redis.address has a ${...} placeholder",
                "redis.address=localhost:1|redis.database=shop; redis.database is 'shop'",
                "redis.address=localhost:1|redis.timeout=0; redis.timeout is too short",
                "redis.address=localhost:1|redis.pool.min-idle=100; redis.pool.size is too small"
            })
    void onceRedisNamesTheServerItsMistakesStopStartUp(String properties, String message) {
        assertThat(App.refusal(boots(), List.of(properties.split("\\|")))).contains(message);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "cluster.nodes=a:1,b:2",
                "cluster.nodes[0]=a:1",
                "sentinel.nodes=a:1",
                "url=redis://:s3cr@cache",
                "database=3"
            })
    void aNameOfBoot2ThatSaysWhereTheDataIsStopsStartUp(String property, CapturedOutput log) {
        assertThat(App.refusal("spring.redis." + property, "redis.lazy=true"))
                .contains("spring.redis." + property.split("[=\\[]")[0], "is not read")
                .doesNotContain("s3cr");
        assertThat(log).doesNotContain("s3cr");
    }

    @ParameterizedTest
    @CsvSource({"database=0, database", "password=s3cr, password", "ssl=true, ssl.enabled"})
    void anyOtherNameOfBoot2GetsAWarningWithItsNewName(String property, String renamed, CapturedOutput log) {
        closing(new App("spring.redis." + property, "redis.lazy=true"));
        assertThat(log.getAll())
                .containsOnlyOnce("spring.data.redis." + renamed)
                .contains("localhost:6379")
                .doesNotContain("s3cr");
    }

    @Test
    void boot2sDatabaseIsRefusedBesideBootsConnectionButANameThatHasMovedIsNot(CapturedOutput log) {
        App.Setup variable = context -> context.getEnvironment()
                .getPropertySources()
                .addLast(new SystemEnvironmentPropertySource(
                        "test-systemEnvironment", Map.of("SPRING_REDIS_DATABASE", "3")));
        assertThat(App.refusal(boots(), variable)).contains("Rename it to spring.data.redis.database");
        assertLocksHere(closing(new App(boots(), "spring.redis.host=cache")));
        assertThat(log).doesNotContain("spring.redis.host");
    }

    @ParameterizedTest
    @ValueSource(strings = {"host=cache", "url=redis://cache", "cluster.nodes[0]=cache:1"})
    void boot2sServerIsRefusedWhereOnlyTheOtherNamesHaveMoved(String server) {
        assertThat(App.refusal("spring.redis." + server, "spring.data.redis.port=" + redis.port()))
                .contains("Rename it to spring.data.redis." + server.split("[=\\[]")[0]);
    }

    @Test
    void butNotWhereRedisNamesTheServer(CapturedOutput log) {
        assertLocksHere(app("spring.redis.database=3"));
        assertThat(log).doesNotContain("spring.redis");
    }

    @ParameterizedTest
    @ValueSource(strings = {"redis.database", "redis.databse", "redis.db"})
    void anotherDatabaseBesideBootsConnectionStopsStartUpUnlessItHasAHostOfItsOwn(String name) {
        assertThat(App.refusal(boots(), name + "=3")).contains(name + " is set, but is not read", "spring.data.redis");
        assertLocksHere(closing(new App(boots(), name + "=0")));
        assertLocksHere(closing(new App(boots(), name + "=3", "redis.host=cache")));
    }

    private List<String> boots() {
        return List.of("spring.data.redis.host=127.0.0.1", "spring.data.redis.port=" + redis.port());
    }

    private void assertLocksHere(App app) {
        app.locks()
                .run(
                        LockOptions.key("k"),
                        lock -> assertThat(redis.keys("lock:*")).containsExactly("lock:k"));
    }
}
