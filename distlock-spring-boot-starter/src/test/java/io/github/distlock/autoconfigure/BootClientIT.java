package io.github.distlock.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.github.distlock.lua.LuaCall;
import io.github.distlock.testing.App;
import io.github.distlock.testing.Cluster;
import io.github.distlock.testing.Deployment;
import io.github.distlock.testing.RedisProcess;
import io.github.distlock.testing.Server;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.util.ClassUtils;

/** With the same properties under {@code spring.data.redis}, distlock and Boot's own client reach the same place. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@ExtendWith(OutputCaptureExtension.class)
class BootClientIT {
    private static final Class<?> BOOTS = Stream.of(
                    "org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration",
                    "org.springframework.boot.autoconfigure.data.redis.RedisAutoConfiguration")
            .filter(name -> ClassUtils.isPresent(name, null))
            .map(name -> ClassUtils.resolveClassName(name, null))
            .findFirst()
            .orElseThrow();
    private static final List<String> USERS = List.of("default", "shop", "other");
    private static final String SENTINEL = "sentinel.master=main|sentinel.nodes=WATCH|";

    private final RedisProcess main = new RedisProcess("requirepass pw");
    private final RedisProcess spare = new RedisProcess();
    private final RedisProcess watch = sentinel("");
    private final RedisProcess guardedWatch = sentinel("requirepass watch");
    private final Cluster cluster = new Cluster(false);
    private final Map<RedisProcess, String> names = new HashMap<>(Map.of(main, "main", spare, "spare"));

    /** Each user may write only the key of its own name, so a write shows who made it. */
    @BeforeAll
    void addUsers() {
        cluster.servers().forEach(server -> names.put(server, "cluster"));
        for (RedisProcess server : names.keySet()) {
            server.call("ACL", "SETUSER", "shop", "on", ">p@ss:+", "&*", "+@all");
            server.call("ACL", "SETUSER", "other", "on", ">other", "&*", "+@all");
            USERS.forEach(user -> server.call("ACL", "SETUSER", user, "resetkeys", "~" + user, "~distlock:*"));
        }
    }

    @AfterAll
    void stop() {
        Stream.of(watch, guardedWatch).forEach(Server::close);
        names.keySet().forEach(Server::close);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = ';',
            value = {
                "host=127.0.0.1|port=PORT|password=pw|database=2; main db2 default",
                "port=PORT|username=shop|password=p@ss:+; main db0 shop",
                "url=redis://SPARE|username=other|password=other|database=2|port=PORT; spare db0 default",
                "url=redis://SPARE/|ssl.enabled=false|ssl.bundle=none; spare db0 default",
                "url=redis://pw@MAIN/3; main db3 default",
                "url=redis://:pw@MAIN/3?timeout=5s; main db3 default",
                "url=redis://shop:p%40ss:+@MAIN/3|username=other|password=other; main db3 shop",
                SENTINEL + "password=pw|database=2|host=unused; main db2 default",
                SENTINEL + "username=shop|password=p@ss:+|cluster.nodes=NODES; main db0 shop",
                SENTINEL + "password=pw|masterreplica.nodes=SPARE; main db0 default",
                SENTINEL + "url=redis://shop:p%40ss:+@SPARE; main db0 shop",
                SENTINEL + "url=redis://shop:p%40ss:+@SPARE/2|database=2|username=other|password=other; main db2 shop",
                SENTINEL + "url=redis://pw@SPARE|username=other; main db0 default",
                "sentinel.master=main|sentinel.nodes[0]=GUARDED|sentinel.password=watch|url=redis://other:other@SPARE; main db0 other",
                "cluster.nodes=NODES|database=2|port=PORT; cluster db0 default",
                "cluster.nodes=NODES|username=shop|password=p@ss:+|masterreplica.nodes=SPARE; cluster db0 shop",
                "cluster.nodes=NODES|url=redis://shop:p%40ss:+@SPARE/2|username=other|password=other; cluster db0 shop"
            })
    void bothReachTheSameServerAndDatabaseAsTheSameUser(String properties, String place, CapturedOutput log) {
        try (App app = new App(BOOTS, filled(properties))) {
            assertThat(boots(app)).isEqualTo(place);
            assertThat(ours(app)).isEqualTo(place);
        }
        assertThat(log).doesNotContain("p@ss", "p%40ss");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = ';',
            value = {
                SENTINEL + "url=rediss://SPARE; over TLS from spring.data.redis with spring.data.redis.url",
                "cluster.nodes=NODES|url=rediss://SPARE; over TLS from spring.data.redis with spring.data.redis.url",
                "ssl.enabled=true; [localhost:6379] over TLS",
                "cluster.nodes=::1:7000,[::1]:7001; [[::1]:7000, [::1]:7001]"
            })
    void readsTlsAndAddressesAsBootDoes(String properties, String connection, CapturedOutput log) {
        new App(filled(properties), "redis.lazy=true").close();
        assertThat(log).contains(connection);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = ';',
            value = {
                "masterreplica.nodes=SPARE,MAIN; does not say which server is the master",
                SENTINEL + "url=redis://pw@SPARE/3; url names database 3, but spring.data.redis.database is 0",
                SENTINEL
                        + "url=redis://pw@SPARE/3|database=2; url names database 3, but spring.data.redis.database is 2",
                SENTINEL + "url=redis://pw@SPARE|database=2; url names database 0, but spring.data.redis.database is 2",
                SENTINEL + "url=redis://SPARE|password=pw; spring.data.redis.url has no credentials",
                "cluster.nodes=NODES|url=redis://SPARE|username=other|password=other; spring.data.redis.url has no credentials",
                "cluster.nodes=NODES|url=redis://SPARE,MAIN; spring.data.redis.url is not the address",
                "sentinel.master=main|url=redis://SPARE; spring.data.redis.sentinel.nodes is not",
                "port=PORT|password=wrong; Check the username and the password in spring.data.redis"
            })
    void aRefusalNamesBootsProperties(String properties, String message) {
        assertThat(App.refusal(filled(properties))).contains(message);
    }

    private String boots(App app) {
        return placeOf(key -> app.get(StringRedisTemplate.class).opsForValue().set(key, "1"));
    }

    private String ours(App app) {
        return placeOf(key -> app.lua()
                .execute(LuaCall.source("redis.call('SET', KEYS[1], 1)").keys(key), void.class));
    }

    private String placeOf(Consumer<String> write) {
        names.keySet().forEach(server -> server.call("FLUSHALL"));
        String users = USERS.stream()
                .filter(user -> catchThrowable(() -> write.accept(user)) == null)
                .collect(Collectors.joining(" "));
        return names.keySet().stream()
                .flatMap(server -> ((String) server.call("INFO", "keyspace"))
                        .lines()
                        .filter(line -> line.startsWith("db"))
                        .map(line -> names.get(server) + " " + line.split(":")[0] + " " + users))
                .collect(Collectors.joining(", "));
    }

    private RedisProcess sentinel(String setting) {
        return new RedisProcess(
                "sentinel monitor main 127.0.0.1 " + main.port() + " 1", "sentinel auth-pass main pw", setting);
    }

    private List<String> filled(String properties) {
        return Stream.of(properties
                        .replace("PORT", String.valueOf(main.port()))
                        .replace("MAIN", main.address())
                        .replace("SPARE", spare.address())
                        .replace("WATCH", watch.address())
                        .replace("GUARDED", guardedWatch.address())
                        .replace("NODES", Deployment.addresses(cluster.servers(), port -> port))
                        .split("\\|"))
                .map(property -> "spring.data.redis." + property)
                .toList();
    }
}
