package io.github.distlock.internal.embedded;

import static io.github.distlock.testing.Conditions.finish;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.distlock.lua.LuaCall;
import io.github.distlock.testing.App;
import io.github.distlock.testing.Processes;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Each case is a JVM of its own, since only so can it have another PATH. */
class ServerBinaryIT {
    @Test
    void redisOnPathComesFirst() throws IOException {
        Path redis = installedAs("redis-server");
        assertThat(runWith(installedAs("valkey-server"), redis)).contains("1 from " + redis);
    }

    @Test
    void valkeyOnPathComesNext() throws IOException {
        Path valkey = installedAs("valkey-server");
        Path notAProgram = Files.createFile(Processes.newFolder().resolve("redis-server"));
        assertThat(runWith(notAProgram, valkey)).contains("1 from " + valkey);
    }

    @Test
    void theEmbeddedRedisJarIsTheLastResort() throws IOException {
        // The jar asks uname which of its servers fits.
        Path uname = Files.createSymbolicLink(Processes.newFolder().resolve("uname"), ServerBinary.find("uname"));
        assertThat(runWith(uname)).containsPattern("1 from .*redis-server-\\d");
    }

    private static Path installedAs(String name) throws IOException {
        return Files.createSymbolicLink(Processes.newFolder().resolve(name), ServerBinary.find(null));
    }

    /** What an embedded application prints when PATH is the folders of these files. */
    private static String runWith(Path... files) throws IOException {
        Path log = Processes.newFolder().resolve("log");
        ProcessBuilder java = Processes.java(Embedded.class, List.of())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile());
        java.environment()
                .put(
                        "PATH",
                        Stream.of(files)
                                .map(file -> file.getParent().toString())
                                .collect(Collectors.joining(File.pathSeparator)));
        finish(Processes.start(java).onExit());
        return Files.readString(log);
    }

    static final class Embedded {
        private Embedded() {}

        public static void main(String[] args) {
            try (App app = new App("redis.mode=embedded")) {
                System.out.println(
                        app.lua().execute(LuaCall.source("return 1"), int.class) + " from " + ServerBinary.find(null));
            }
        }
    }
}
