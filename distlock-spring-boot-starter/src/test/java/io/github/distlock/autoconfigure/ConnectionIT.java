package io.github.distlock.autoconfigure;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.distlock.StoreUnavailableException;
import io.github.distlock.internal.SetupException;
import io.github.distlock.internal.lock.engine.LockProperties;
import io.github.distlock.lock.LockOptions;
import io.github.distlock.lua.LuaCall;
import io.github.distlock.testing.App;
import io.github.distlock.testing.OnRedis;
import io.github.distlock.testing.Processes;
import io.github.distlock.testing.RedisProcess;
import io.github.distlock.testing.Resp;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.codec.SerializationCodec;
import org.redisson.config.Config;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.data.redis.autoconfigure.DataRedisConnectionDetails;
import org.springframework.boot.data.redis.autoconfigure.DataRedisConnectionDetails.Standalone;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.system.CapturedOutput;

class ConnectionIT extends OnRedis {
    private static final String SECRET = "s3cr@t:+/pw";

    private final RedisProcess guarded = new RedisProcess(
            "requirepass " + SECRET, "user shop on >" + SECRET + "2 ~* &* +@all", "bind 127.0.0.1 -::1");

    @AfterAll
    void stop() {
        guarded.close();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "redis.address=127.0.0.1:PORT|redis.password=SECRET",
                "redis.mode= Single |redis.address= localhost:PORT |redis.password=SECRET|redis.timeout=3000|redis.connect-timeout=5s |redis.username=",
                "redis.address=REDIS://:SECRET@127.0.0.1:PORT/|redis.password= ",
                "redis.address=redis://shop:s3cr%40t%3A+%2Fpw2@127.0.0.1:PORT",
                "redis.address=127.0.0.1:PORT|redis.username=shop|redis.password=SECRET2",
                "redis.address=127.0.0.1:PORT|redis.password=SECRET|redis.port=tcp://10.0.0.1:6379|redis.service-host=10.0.0.1|spring.data.redis.host=unused",
                "spring.data.redis.host=127.0.0.1|spring.data.redis.port=PORT|spring.data.redis.password=SECRET|redis.host=127.0.0.9",
                "spring.data.redis.url=redis://shop:SECRET2@127.0.0.1:PORT"
            })
    void connectsAsPeopleWriteIt(String properties, CapturedOutput log) {
        try (App app = new App(filled(properties))) {
            app.locks()
                    .run(
                            LockOptions.key("k"),
                            lock -> assertThat(guarded.keys("lock:*")).containsExactly("lock:k"));
        }
        assertThat(log.getAll()).containsOnlyOnce("Redis: single").doesNotContain("s3cr");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = ';',
            value = {
                "redis_1; redis_1:6379",
                "[::1]:6380; [::1]:6380",
                "rediss://u:p@Host.example/3; host.example:6379",
                "a:1, b:2,; a:1 b:2"
            })
    void readsAddresses(String text, String servers) {
        assertThat(Address.parseAll("p", List.of(text), 6379).stream().map(Address::toString))
                .containsExactly(servers.split(" "));
    }

    @Test
    void aBlankValueMeansTheDefaultAndAnUnreadNameIsWarnedOf(CapturedOutput log) {
        LockProperties lock = app(
                        "distlock.lock.wait-time=",
                        "distlock.lock.min-replicas=",
                        "redis.mode=",
                        "redis.cache-ttl=5m",
                        "redis.host=cache",
                        "redis.pool.max-idle=3",
                        "redis.index-name=a")
                .get(LockProperties.class);
        assertThat(lock).extracting("waitTime", "minReplicas").containsExactly(ofSeconds(3), null);
        assertThat(log).contains("redis.cache-ttl", "does not read them");
    }

    @ParameterizedTest
    @ValueSource(strings = {"pasword", "adress", "tls", "ssl.enable"})
    void aNameThatLooksLikeOneOfOursStopsStartUp(String name) {
        assertThat(App.refusal(redis, "redis." + name + "=3")).contains("There is no property redis.");
    }

    @ParameterizedTest
    @ValueSource(strings = {"databse", "data-base-index", "datbase", "databases", "db", "dbIndex"})
    void anotherDatabaseUnderANameThatIsNotReadStopsStartUp(String name) {
        assertThat(App.refusal(redis, "redis." + name + "=3"))
                .containsIgnoringCase("redis." + name + " is set, but is not read");
    }

    @Test
    void theApplicationsOwnNameForTheDatabaseInUseStarts() {
        App app = app("redis.db=3", "redis.database=${redis.db}", "redis.index=products");

        app.lua().execute(LuaCall.source("redis.call('SET', 'k', 1)"), void.class);

        assertThat(String.valueOf(redis.call("INFO", "keyspace")))
                .contains("db3:")
                .doesNotContain("db0:");
    }

    @ParameterizedTest
    @CsvSource({
        "redis.mode=single, spring.data.redis.database=3",
        "redis.mode=single, spring.data.redis.url=redis://127.0.0.1:1/3",
        "redis.config=classpath:redisson.yml, redis.database=3"
    })
    void aDatabaseThatWouldNotBeReadStopsStartUp(String connection, String database) {
        assertThat(App.refusal(connection, database, "redis.lazy=true"))
                .contains(database.split("=")[0] + " is set, but is not read");
    }

    @Test
    void usesTheDatabaseOfTheUrl() {
        app("redis.address=redis://" + redis.address() + "/3")
                .locks()
                .run(LockOptions.key("k"), lock -> assertThat(redis.info("db3")).startsWith("keys=2"));
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = ';',
            quoteCharacter = '"',
            value = {
                "redis.mode=clustered; redis.mode is 'clustered'. Use one of [single, sentinel, cluster, embedded]",
                "redis.mode=cluster; redis.nodes is empty",
                "redis.mode=cluster|redis.address=localhost:PORT; List the servers in redis.nodes",
                "redis.mode=cluster|redis.nodes=localhost:PORT|redis.database=1; only database 0",
                "redis.mode=cluster|redis.nodes=rediss://localhost:PORT,127.0.0.1:PORT; Only some of redis.nodes",
                "redis.mode=cluster|redis.nodes[0]=localhost:PORT|redis.nodes[1]=a b; redis.nodes[1] is not the address",
                "redis.mode=sentinel|redis.nodes=localhost:PORT; redis.master-name is missing",
                "redis.mode=embedded|redis.address=localhost:PORT; redis.address is set, but redis.mode is embedded",
                "redis.mode=embedded|redis.embedded.binary=no-such-server; redis.embedded.binary is 'no-such-server'",
                "redis.mode=embedded|redis.embedded.port=PORT; Check redis.embedded.port",
                "redis.nodes=localhost:PORT; Set redis.mode to cluster or sentinel",
                "redis.master-name=main; Set redis.mode to sentinel",
                "redis.host=cache; redis.host is set, but is not read, so Redis would be sought on localhost. Write redis.address",
                "redis.mode=single|redis.port=PORT; redis.port is set",
                "redis.address=localhost|redis.port=PORT; differs from the port of redis.address",
                "spring.redis.host=cache; Rename it to spring.data.redis.host",
                "redis.adress=cache; There is no property redis.adress",
                "redis.address=http://:SECRET@localhost:PORT; redis.address is not the address",
                "redis.address=6379; redis.address is not the address",
                "redis.address=localhost:99999; out of range",
                "redis.address=redis://:SECRET@localhost:PORT|redis.password=s3cr-other; redis.password and the server URLs give different values",
                "redis.address=rediss://localhost:PORT|redis.ssl.enabled=false; redis.ssl.enabled is false",
                "redis.address=localhost:PORT|redis.ssl.bundle=none; no such bundle",
                "redis.address=localhost:PORT|redis.password=${NO_SUCH_VARIABLE}; redis.password has a ${...} placeholder",
                "redis.address=localhost:PORT|redis.password=s3cr-wrong; Check redis.username and redis.password",
                "redis.address=localhost:PORT; Check redis.username and redis.password",
                "redis.address=localhost:PORT|redis.config=classpath:x.yml; Keep the file or the properties",
                "redis.config=classpath:none.yml; cannot be read",
                "redis.pool.size=many; redis.pool.size is 'many'",
                "redis.timeout=soon; redis.timeout is 'soon'",
                "distlock.lock.wait-time=3; Write '3ms' or '3s'",
                "distlock.lock.watchdog-timeout=0; watchdog-timeout is too small",
                "distlock.lock.watchdog-timout=3s; There is no property distlock.lock.watchdog-timout",
                "distlock.lock.store=etcd; Use redis, redlock or zookeeper",
                "distlock.lock.store=redlock; needs distlock.redlock.nodes",
                "distlock.lua.receipt-ttl=1s; at least distlock.lua.timeout",
                "distlock.redlock.nodes=localhost:PORT,localhost:1; has 2 of the 3 servers",
                "distlock.redlock.nodes=localhost:PORT,redis://:SECRET@127.0.0.1:PORT/2,localhost:1; twice",
                "distlock.zookeeper.connect-string=localhost:port; Write it like"
            })
    void stopsStartUpWithThePropertyAndTheFixButNoSecret(String properties, String message, CapturedOutput log) {
        assertThat(App.refusal(filled(properties))).contains(message).doesNotContain("s3cr");
        assertThat(log).doesNotContain("s3cr");
    }

    @Test
    void zooKeeperWithoutCuratorNamesTheDependency() {
        App.Setup noCurator = context -> context.setClassLoader(new FilteredClassLoader("org.apache.curator"));
        assertThat(App.refusal(redis, noCurator, "distlock.zookeeper.connect-string=" + redis.address()))
                .contains("Curator is missing", "org.apache.curator:curator-recipes");
    }

    @Test
    void theFailureAnalyzerShowsTheProblemAndTheFix(CapturedOutput log) {
        SpringApplication application = new SpringApplication(DistlockAutoConfiguration.class);
        assertThatThrownBy(() -> application.run("--redis.mode=cluster", "--spring.main.web-application-type=none"))
                .hasRootCauseInstanceOf(SetupException.class);
        assertThat(log.getAll())
                .containsSubsequence(
                        "APPLICATION FAILED TO START", "redis.nodes is empty.", "Action:", "List the servers");
    }

    @Test
    void anAbsentServerStopsStartUpUnlessTheClientIsLazy() {
        RedisProcess late = closing(new RedisProcess());
        late.kill();
        assertThat(App.refusal(late)).contains("Could not connect to Redis", late.address(), "redis.lazy");
        App app = app(late, "redis.lazy=true");
        assertThatThrownBy(() -> app.locks().acquire(LockOptions.key("k").waitTime(Duration.ZERO)))
                .isInstanceOf(StoreUnavailableException.class);
        late.start();
        app.locks()
                .run(
                        LockOptions.key("k").waitTime(ofSeconds(60)),
                        lock -> assertThat(late.keys("lock:*")).hasSize(1));
    }

    @Test
    void theApplicationsOwnClientWinsWithAnyCodecAndStaysOpen(CapturedOutput log) {
        Config config = new Config().setCodec(new SerializationCodec()).setProtocol(org.redisson.config.Protocol.RESP3);
        config.useSingleServer().setAddress("redis://" + redis.address());
        RedissonClient own = Redisson.create(config);
        redis.call("SET", "stock", 5);
        try (App app = new App(guarded, App.bean(RedissonClient.class, own))) {
            app.locks()
                    .run(
                            LockOptions.key("k"),
                            lock -> assertThat(app.lua()
                                            .execute(
                                                    LuaCall.script("distlock/deduct")
                                                            .keys("stock")
                                                            .args(2),
                                                    long.class))
                                    .isEqualTo(3));
        }
        assertThat(own.getKeys().countExists("stock")).isOne();
        assertThat(log).contains("own RedissonClient bean", "redis.* is not used");
        own.shutdown();
    }

    @Test
    void bootsDetailsWithAMasterAndReplicasNeedTheMasterNamed() {
        Function<Standalone, App.Setup> details =
                standalone -> App.bean(DataRedisConnectionDetails.class, new DataRedisConnectionDetails() {
                    @Override
                    public Standalone getStandalone() {
                        return standalone;
                    }

                    @Override
                    public MasterReplica getMasterReplica() {
                        return () -> List.of(new Node("127.0.0.1", guarded.port()));
                    }
                });
        assertThat(App.refusal(details.apply(null))).contains("do not say which server is the master");
        assertThat(App.refusal(details.apply(Standalone.of("127.0.0.1", redis.port()))))
                .contains("do not say which server is the master");
    }

    @Test
    void readsARedissonFileAndAppliesCustomizers() throws IOException {
        Path file = Processes.newFolder().resolve("redisson.yml");
        Files.writeString(file, "singleServerConfig:\n  address: redis://" + redis.address() + "\n");
        closing(new App(
                "redis.config=file:" + file,
                App.bean(
                        RedissonCustomizer.class,
                        config -> config.useSingleServer().setClientName("custom"))));
        assertThat((String) redis.call("CLIENT", "LIST")).contains("name=custom");
        Files.writeString(file, "password: s3cr: t\n");
        assertThat(App.refusal("redis.config=file:" + file))
                .contains("not a configuration")
                .doesNotContain("s3cr");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "singleServerConfig:|  password: s3cr|  retryInterval: 1500|  timeout: 3000",
                "threads: 1|singleServerConfig:|  timeout: s3cr",
                "threads: 1|password: property=s3cr: t"
            })
    void aRedissonFileThatDoesNotFitIsRefusedAndNotQuoted(String yaml) throws IOException {
        Path file = Files.writeString(Processes.newFolder().resolve("redisson.yml"), yaml.replace("|", "\r\n"));
        assertThat(App.refusal("redis.config=file:" + file))
                .contains("redisson.yml", "not a configuration")
                .doesNotContain("s3cr");
    }

    @Test
    void theEmbeddedServerHasAPasswordAndEndsWithTheContext(CapturedOutput log) throws IOException {
        int port = Processes.freePort();
        try (App app = new App("redis.mode=EMBEDDED", "redis.embedded.port=" + port)) {
            assertThat(app.lua().execute(LuaCall.source("return 1"), int.class)).isOne();
            assertThat(App.refusal("redis.address=127.0.0.1:" + port)).contains("redis.password");
        }
        assertThat(log).contains("for development only");
        new ServerSocket(port, 1, InetAddress.getLoopbackAddress()).close();
    }

    @Test
    void theEmbeddedServerListensOnLoopbackOnly() throws IOException {
        int port = Processes.freePort();
        app("redis.mode=embedded", "redis.address=", "redis.embedded.port=" + port, "redis.password=pw");
        try (Resp server = new Resp(port, "pw")) {
            assertThat(server.call("CONFIG", "GET", "bind")).isEqualTo(List.of("bind", "127.0.0.1"));
        }
    }

    private List<String> filled(String properties) {
        return List.of(properties
                .replace("PORT", String.valueOf(guarded.port()))
                .replace("SECRET", SECRET)
                .split("\\|"));
    }
}
