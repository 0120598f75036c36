package com.example;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.springframework.util.Assert;

/** The reader's terminals: one for each server, and one for the other commands. */
final class Terminals implements AutoCloseable {
    private static final Duration PATIENCE = Duration.ofMinutes(10);

    private final Path folder;
    private final Map<String, Process> servers = new HashMap<>();

    Terminals(Path folder) {
        this.folder = folder;
    }

    /** Runs a command to its end, and returns what it has printed. */
    String run(String command) throws IOException, InterruptedException {
        Path log = Files.createTempFile(folder, "command", ".log");
        Process process = start(command, log);
        boolean ended = process.waitFor(PATIENCE.toSeconds(), TimeUnit.SECONDS);
        process.descendants().forEach(ProcessHandle::destroyForcibly);
        String printed = Files.readString(log);
        Assert.state(ended && process.exitValue() == 0, command + "failed:\n" + printed);
        return printed;
    }

    /** Kills the server if this command has started one before, starts it, and waits until its log has the text. */
    void restart(String command, String ready) throws IOException, InterruptedException {
        if (servers.containsKey(command)) {
            kill(servers.get(command));
        }
        Path log = Files.createTempFile(folder, "server", ".log");
        Process server = start("exec " + command, log);
        servers.put(command, server);
        Instant deadline = Instant.now().plus(PATIENCE);
        for (String printed = ""; !printed.contains(ready); printed = Files.readString(log)) {
            boolean ended = server.waitFor(50, TimeUnit.MILLISECONDS);
            Assert.state(
                    !ended && Instant.now().isBefore(deadline), command + "did not start:\n" + Files.readString(log));
        }
    }

    @Override
    public void close() {
        servers.values().forEach(Terminals::kill);
    }

    private Process start(String command, Path log) throws IOException {
        ProcessBuilder shell = new ProcessBuilder("sh", "-c", command).directory(folder.toFile());
        return shell.redirectErrorStream(true).redirectOutput(log.toFile()).start();
    }

    private static void kill(Process server) {
        server.destroyForcibly().onExit().join();
    }
}
