package com.example;

import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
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

    /** Runs a command to its end, and returns its standard output. What curl says of its retries is not part of that. */
    String run(String command) throws IOException, InterruptedException {
        Path log = Files.createTempFile(folder, "command", ".log");
        Process process = shell(command, log).redirectError(Redirect.INHERIT).start();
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
        Process server = shell("exec " + command, log).redirectErrorStream(true).start();
        servers.put(command, server);
        Instant deadline = Instant.now().plus(PATIENCE);
        String printed;
        do {
            boolean ended = server.waitFor(50, TimeUnit.MILLISECONDS);
            printed = Files.readString(log);
            Assert.state(!ended && Instant.now().isBefore(deadline), command + "did not start:\n" + printed);
        } while (!printed.contains(ready));
    }

    @Override
    public void close() {
        servers.values().forEach(Terminals::kill);
    }

    private ProcessBuilder shell(String command, Path log) {
        ProcessBuilder shell = new ProcessBuilder("sh", "-c", command);
        shell.environment().put("no_proxy", "*");
        return shell.directory(folder.toFile()).redirectOutput(log.toFile());
    }

    private static void kill(Process server) {
        server.destroyForcibly().onExit().join();
    }
}
