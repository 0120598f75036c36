package io.github.distlock.compatibility;

import static io.github.distlock.testing.Conditions.finish;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.distlock.lock.LockTemplate;
import io.github.distlock.testing.Cluster;
import io.github.distlock.testing.Processes;
import io.github.distlock.testing.RedisProcess;
import io.github.distlock.testing.SqlServer;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Records the fixtures of a release. It runs only when it is named; docs/architecture.md has the command. */
class FixtureRecorder {
    private final String jar = System.getProperty("released.jar");
    private final int format = Integer.getInteger("format");

    @Test
    void record() throws Exception {
        try (RedisProcess single = new RedisProcess();
                Cluster cluster = new Cluster(false)) {
            write(List.of("redis.address=" + single.address()));
            new Fixture(format, "single").saveKeys(List.of(single));
            write(cluster.properties());
            new Fixture(format, "cluster").saveKeys(cluster.masters());
            if (format >= 2) {
                recordTables(single);
            }
        }
    }

    private void recordTables(RedisProcess redis) throws Exception {
        try (SqlServer database = SqlServer.postgres();
                FileSystem released = FileSystems.newFileSystem(Path.of(jar))) {
            write(List.of(
                    "redis.address=" + redis.address(),
                    "database=" + database.url(),
                    "distlock.jdbc.initialize-schema=always"));
            new Fixture(format, "distlock_fence").saveRows(database.jdbc());
            new Fixture(format, "distlock_idempotency").saveRows(database.jdbc());
            for (String script : List.of("schema-h2.sql", "schema-mysql.sql", "schema-postgresql.sql")) {
                Files.copy(
                        released.getPath("META-INF/distlock/jdbc", script),
                        new Fixture(format, script).file(),
                        StandardCopyOption.REPLACE_EXISTING);
            }
        }
    }

    /** Runs the writer with the released jar in place of today's classes. */
    private void write(List<String> properties) throws Exception {
        String today = Path.of(LockTemplate.class
                        .getProtectionDomain()
                        .getCodeSource()
                        .getLocation()
                        .toURI())
                .toString();
        Path log = Processes.newFolder().resolve("log");
        ProcessBuilder java = Processes.java(
                        FixtureWriter.class,
                        Stream.concat(properties.stream(), Stream.of("runner=0.1", "format=" + format))
                                .map(property -> "--" + property)
                                .toList())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile());
        java.command().replaceAll(part -> part.replace(today, jar));
        assertThat(String.join(" ", java.command())).contains(jar);
        assertThat(finish(Processes.start(java).onExit()).exitValue())
                .as("the writer's status; see %s", log)
                .isZero();
    }
}
