package io.github.distlock.autoconfigure;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.github.distlock.lock.LockOptions;
import io.github.distlock.lock.LockType;
import io.github.distlock.lua.LuaCall;
import io.github.distlock.stock.Cart;
import io.github.distlock.stock.DeductResult;
import io.github.distlock.stock.StockAdmin;
import io.github.distlock.stock.StockOptions;
import io.github.distlock.stock.StockOrder;
import io.github.distlock.testing.App;
import io.github.distlock.testing.Cluster;
import io.github.distlock.testing.OnRedis;
import io.github.distlock.testing.Processes;
import io.github.distlock.testing.RedisProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.Base64;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SecureConnectionIT extends OnRedis {
    private static final LockOptions KEY = LockOptions.key("k");

    @ParameterizedTest
    @ValueSource(strings = {"", "watch"})
    void sentinelsHaveAPasswordOfTheirOwnOrNone(String password) {
        RedisProcess master = closing(new RedisProcess("requirepass data", "user shop on >shop ~* &* +@all"));
        RedisProcess sentinel = closing(new RedisProcess(
                "sentinel monitor main 127.0.0.1 " + master.port() + " 1",
                "sentinel auth-pass main data",
                password.isEmpty() ? "" : "requirepass " + password));
        for (String prefix : List.of(
                "redis.mode=sentinel|redis.master-name=main|redis.nodes=SENTINEL|redis.username=shop|redis.password=shop|redis.sentinel-password=",
                "spring.data.redis.sentinel.master=main|spring.data.redis.sentinel.nodes=SENTINEL|spring.data.redis.password=data|spring.data.redis.sentinel.password=")) {
            closing(new App(List.of((prefix.replace("SENTINEL", sentinel.address()) + password).split("\\|"))))
                    .locks()
                    .run(KEY, lock -> assertThat(master.keys("lock:*")).hasSize(1));
        }
    }

    @Test
    void aClusterTakesAnAclUser() {
        Cluster cluster = closing(new Cluster(false));
        cluster.servers().forEach(server -> {
            server.call("ACL", "SETUSER", "shop", "on", ">pw", "~*", "&*", "+@all");
            server.call("ACL", "SETUSER", "default", "-evalsha", "-eval");
        });
        closing(new App(cluster, "redis.username=shop", "redis.password=pw"))
                .locks()
                .run(KEY, lock -> assertThat(cluster.leftovers()).containsExactly("lock:k"));
    }

    @Test
    void theAclOfTheManualIsEnoughForEveryFeature() throws IOException {
        String rule = Files.readAllLines(Path.of("../docs/reference/configuration.md")).stream()
                .filter(line -> line.startsWith("ACL SETUSER"))
                .findAny()
                .orElseThrow();
        redis.call((Object[]) rule.split(" "));
        redis.call("ACL", "LOG", "RESET");

        App app = app("redis.username=shop", "redis.password=secret");
        Stream.of(LockType.values())
                .forEach(type -> app.locks().run(KEY.type(type), lock -> lock.extend(ofSeconds(1))));
        app.stock().create("item", 2, StockOptions.segments(2));
        assertThat(app.stock().deduct(StockOrder.of("item", "o", 2))).isEqualTo(DeductResult.DEDUCTED);
        app.stock().delete("item");
        app.get(StockAdmin.class).restore("item", 3, StockOptions.segments(2), List.of(StockOrder.of("item", "o", 2)));
        app.checkout().reserve(Cart.of("c").add("item", 1), ofSeconds(60));
        app.checkout().confirm("c");
        app.checkout().refund("c", "r", "item", 1);
        assertThat(app.stock().remaining("item")).isOne();
        redis.call("SADD", "set", "a");
        assertThatThrownBy(() -> app.lua()
                        .execute(LuaCall.source("redis.call('RENAME', 'set', 'other') error('late')"), void.class))
                .hasMessageContaining("late (nothing was changed)");
        assertThat(redis.list("ACL", "LOG")).isEmpty();
    }

    @Test
    void aWriteThatTheUserCouldNotUndoIsRefusedBeforeItRuns() {
        redis.call("ACL", "SETUSER", "limited", "on", ">pw", "~*", "&*", "+@all", "-@dangerous");
        redis.call("SADD", "set", "a");
        App app = app("redis.username=limited", "redis.password=pw");
        assertThatThrownBy(() -> app.lua()
                        .execute(LuaCall.source("redis.call('DEL', KEYS[1])").keys("set"), void.class))
                .hasMessageContaining("needs RESTORE");
        app.locks().run(KEY, lock -> assertThat(redis.keys("set")).hasSize(1));
    }

    @Test
    void connectsOverMutualTlsThroughABundleAndTrustsNoStranger() throws Exception {
        assumeTrue(!redis.list("CONFIG", "GET", "tls-port").isEmpty(), "This server was built without TLS");
        Path folder = selfSignedCertificate();
        int port = Processes.freePort();
        RedisProcess server = closing(new RedisProcess(
                "tls-port " + port,
                "tls-cert-file " + folder.resolve("cert.pem"),
                "tls-key-file " + folder.resolve("key.pem"),
                "tls-ca-cert-file " + folder.resolve("cert.pem")));
        String bundle = "spring.ssl.bundle.pem.redis.";
        List<String> keys = List.of(
                bundle + "keystore.certificate=file:" + folder.resolve("cert.pem"),
                bundle + "keystore.private-key=file:" + folder.resolve("key.pem"),
                bundle + "truststore.certificate=file:" + folder.resolve("cert.pem"));
        app("redis.address=127.0.0.1:" + port, "redis.ssl.bundle=redis", keys)
                .locks()
                .run(
                        KEY.waitTime(ofSeconds(60)),
                        lock -> assertThat(server.keys("lock:*")).hasSize(1));
        assertThat(App.refusal("redis.address=rediss://127.0.0.1:" + port)).contains("Could not connect", "over TLS");

        List<String> otherName =
                List.of("spring.data.redis.url=redis://localhost:" + port, "spring.data.redis.ssl.bundle=redis");
        assertThat(App.refusal(otherName, keys)).contains("Could not connect", "over TLS");
        closing(new App(otherName, keys, "spring.data.redis.ssl.verify-hostname=false"))
                .locks()
                .run(
                        KEY.waitTime(ofSeconds(60)),
                        lock -> assertThat(server.keys("lock:*")).hasSize(1));
    }

    private static Path selfSignedCertificate() throws Exception {
        Path folder = Processes.newFolder();
        Process keytool = Processes.start(new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "keytool")
                                .toString(),
                        "-genkeypair",
                        "-keyalg",
                        "RSA",
                        "-alias",
                        "redis",
                        "-dname",
                        "CN=redis",
                        "-ext",
                        "san=ip:127.0.0.1",
                        "-keystore",
                        "store.p12",
                        "-storepass",
                        "secret")
                .directory(folder.toFile()));
        assertThat(keytool.waitFor()).isZero();
        KeyStore store = KeyStore.getInstance(folder.resolve("store.p12").toFile(), "secret".toCharArray());
        Files.writeString(
                folder.resolve("cert.pem"),
                pem("CERTIFICATE", store.getCertificate("redis").getEncoded()));
        Files.writeString(
                folder.resolve("key.pem"),
                pem("PRIVATE KEY", store.getKey("redis", "secret".toCharArray()).getEncoded()));
        return folder;
    }

    private static String pem(String kind, byte[] content) {
        return "-----BEGIN " + kind + "-----\n" + Base64.getMimeEncoder().encodeToString(content) + "\n-----END " + kind
                + "-----\n";
    }
}
