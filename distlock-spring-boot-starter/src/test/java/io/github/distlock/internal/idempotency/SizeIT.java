package io.github.distlock.internal.idempotency;

import static io.github.distlock.testing.Conditions.finish;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.distlock.idempotency.Idempotent;
import io.github.distlock.idempotency.ResultUnavailableException;
import io.github.distlock.testing.App;
import io.github.distlock.testing.OnRedis;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.UUID;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.core.io.FileSystemResource;

/** Calls that are large beside the heap, in a JVM of their own. */
class SizeIT extends OnRedis {

    record Layer(Layer left, Layer right) {
        static Layer of(int layers) {
            Layer left = null;
            Layer right = null;
            for (int i = 0; i < layers; i++) {
                Layer next = new Layer(left, right);
                right = new Layer(right, left);
                left = next;
            }
            return left;
        }
    }

    static class Service {
        @Idempotent(name = "take", key = "#key")
        public UUID take(String key, Object request) {
            return UUID.randomUUID();
        }

        @Idempotent(name = "give", key = "#key", fingerprint = "#key")
        public Object give(String key, Supplier<Object> result) {
            return result.get();
        }
    }

    public static void main(String[] args) throws IOException {
        try (App app = new App(
                        "redis.address=" + args[0],
                        "distlock.lock.watchdog-timeout=120s",
                        "distlock.lock.attempt-timeout=30s",
                        "distlock.lua.timeout=60s",
                        Service.class);
                RandomAccessFile file = new RandomAccessFile(args[1], "rw")) {
            Service service = app.get(Service.class);
            file.setLength(150 << 20);
            Map<String, Supplier<Object>> requests = Map.of(
                    "upload", () -> new FileSystemResource(args[1]),
                    "text", () -> "x".repeat(60 << 20),
                    "layers", () -> Layer.of(30));
            requests.forEach((key, request) ->
                    assertThat(service.take(key, request.get())).isEqualTo(service.take(key, request.get())));
            assertThatThrownBy(() -> service.take("many", new int[6_000_000]))
                    .hasMessageContaining("more than 5000000 values");

            Map<String, Supplier<Object>> results = Map.of(
                    "text", () -> "x".repeat(60 << 20),
                    "bytes", () -> Map.of("pdf", new byte[60 << 20]),
                    "numbers", () -> new int[15 << 20],
                    "layers", () -> Layer.of(30));
            results.forEach((key, result) -> {
                assertThat(service.give(key, result) != null).as(key).isTrue();
                assertThatThrownBy(() -> service.give(key, result)).isInstanceOf(ResultUnavailableException.class);
            });
        }
        System.exit(0);
    }

    @Test
    void theyFitInAHeapOf256Megabytes(@TempDir Path folder) throws Exception {
        Path log = folder.resolve("log");
        Process jvm = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-Xmx256m",
                        "-XX:+ExitOnOutOfMemoryError",
                        "-cp",
                        System.getProperty("java.class.path"),
                        SizeIT.class.getName(),
                        redis.address(),
                        folder.resolve("upload").toString())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        closing(jvm::destroyForcibly);

        assertThat(finish(jvm.onExit()).exitValue()).as(Files.readString(log)).isZero();
    }
}
