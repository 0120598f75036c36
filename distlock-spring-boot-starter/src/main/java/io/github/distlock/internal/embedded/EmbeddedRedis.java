package io.github.distlock.internal.embedded;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.github.distlock.internal.SetupException;
import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.Writer;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.core.log.LogAccessor;
import org.springframework.util.FileSystemUtils;

/** A real Redis server as a child process, on loopback, with a password and nothing on disk. */
public final class EmbeddedRedis implements AutoCloseable {
    private static final LogAccessor log = new LogAccessor(EmbeddedRedis.class);

    private final int port;
    private final String password;
    private final Path folder;
    private final Process process;
    private final Process reaper;

    /** @param port 0 for a free one */
    public EmbeddedRedis(Path binary, int port, @Nullable String password) {
        this.password = password != null ? password : UUID.randomUUID().toString();
        try {
            this.port = port != 0 ? port : freePort();
            this.folder = Files.createTempDirectory("distlock-redis");
            this.process = new ProcessBuilder(binary.toString(), "-")
                    .directory(folder.toFile())
                    .redirectErrorStream(true)
                    .start();
        } catch (IOException e) {
            throw new SetupException(
                    "Could not run " + binary + ": " + e.getMessage(), "Check redis.embedded.binary", e);
        }
        this.reaper = startReaper();
        try {
            awaitReady().get(30, SECONDS);
        } catch (ExecutionException | TimeoutException | InterruptedException e) {
            close();
            if (e instanceof InterruptedException) {
                Thread.currentThread().interrupt();
            }
            throw new SetupException(
                    "The embedded Redis did not start on port " + this.port + ": "
                            + NestedExceptionUtils.getMostSpecificCause(e).getMessage(),
                    "Check redis.embedded.port and redis.embedded.binary",
                    e);
        }
        log.warn("Started an embedded Redis on 127.0.0.1:" + this.port
                + ". It is for development only: its data ends with this process.");
    }

    public int port() {
        return port;
    }

    public String password() {
        return password;
    }

    @Override
    public void close() {
        reaper.destroyForcibly();
        process.destroyForcibly().onExit().join();
        FileSystemUtils.deleteRecursively(folder.toFile());
    }

    /** No code of a JVM runs when it is killed, so a shell ends the server then. Its input ends only with this JVM. */
    private Process startReaper() {
        String server = Long.toString(process.pid());
        List<String> command = File.separatorChar == '/'
                ? List.of("/bin/sh", "-c", "read -r line; kill -9 \"$0\"; rmdir \"$1\"", server, folder.toString())
                : List.of("cmd", "/c", "more >nul & taskkill /f /pid " + server);
        try {
            Process shell = new ProcessBuilder(command).start();
            // Once the server has ended, its id may go to another process.
            process.onExit().thenRun(shell::destroyForcibly);
            return shell;
        } catch (IOException e) {
            process.destroyForcibly();
            throw new SetupException(
                    "redis.mode is embedded, which needs " + command.get(0), "Use a Redis of its own", e);
        }
    }

    /** Sends the settings through standard input, where other users cannot see the password, and drains the output. */
    private CompletableFuture<Void> awaitReady() {
        String escaped = HexFormat.of().withPrefix("\\x").formatHex(password.getBytes(UTF_8));
        String settings = "bind 127.0.0.1\nport " + port + "\nsave \"\"\nrequirepass \"" + escaped + "\"\n";
        CompletableFuture<Void> ready = new CompletableFuture<>();
        Thread reader = new Thread(
                () -> {
                    String last = "it gave no reason";
                    try (BufferedReader output = process.inputReader(UTF_8)) {
                        try (Writer input = process.outputWriter(UTF_8)) {
                            input.write(settings);
                        }
                        for (String line = output.readLine(); line != null; line = output.readLine()) {
                            log.debug(line);
                            last = line;
                            if (line.contains("Ready to accept connections")) {
                                ready.complete(null);
                            }
                        }
                    } catch (IOException e) {
                        last = e.toString();
                    }
                    ready.completeExceptionally(new IOException(last));
                },
                "distlock-embedded-redis");
        reader.setDaemon(true);
        reader.start();
        return ready;
    }

    private static int freePort() throws IOException {
        try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return socket.getLocalPort();
        }
    }
}
