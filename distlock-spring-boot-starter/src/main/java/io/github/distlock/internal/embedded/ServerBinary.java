package io.github.distlock.internal.embedded;

import static java.util.Objects.requireNonNullElse;

import io.github.distlock.internal.SetupException;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/** Finds a Redis or Valkey server to run. */
public final class ServerBinary {

    private static final String PROVIDER = "redis.embedded.core.ExecutableProvider";

    private ServerBinary() {}

    /** The configured path or command, else a server on PATH, else the one in the embedded-redis jar. */
    public static Path find(@Nullable String configured) {
        if (configured != null && !configured.isBlank()) {
            Path path = Path.of(configured.strip());
            return isProgram(path)
                    ? path.toAbsolutePath()
                    : onPath(configured.strip())
                            .orElseThrow(() -> new SetupException(
                                    "redis.embedded.binary is '" + configured + "', which is not a program",
                                    "Give the path of a redis-server or valkey-server, or remove the property"));
        }
        return onPath("redis-server").or(() -> onPath("valkey-server")).orElseGet(ServerBinary::bundled);
    }

    private static Optional<Path> onPath(String command) {
        return Arrays.stream(requireNonNullElse(System.getenv("PATH"), "").split(File.pathSeparator))
                .flatMap(folder -> Stream.of(Path.of(folder, command), Path.of(folder, command + ".exe")))
                .filter(ServerBinary::isProgram)
                .map(Path::toAbsolutePath)
                .findFirst();
    }

    private static boolean isProgram(Path path) {
        return Files.isRegularFile(path) && Files.isExecutable(path);
    }

    /** By reflection, so that the jar appears nowhere among the starter's dependencies. */
    private static Path bundled() {
        try {
            Class<?> provider = ClassUtils.forName(PROVIDER, null);
            Object unpacker = provider.getMethod("newJarResourceProvider").invoke(null);
            return ((File) provider.getMethod("get").invoke(unpacker)).toPath();
        } catch (ReflectiveOperationException e) {
            throw new SetupException(
                    "redis.mode is embedded, but no Redis server was found",
                    "Install redis-server or valkey-server, set redis.embedded.binary, or add the dependency com.github.codemonstur:embedded-redis",
                    e);
        }
    }
}
