package io.github.distlock.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;

/** Child processes that end with the test JVM, and ports for them. */
public final class Processes {
    private static final Set<Process> STARTED = ConcurrentHashMap.newKeySet();
    private static final int PORTS = 1_250;
    /** Each of up to seven test JVMs has ports of its own. {@code other.forks} counts those of a build that runs beside this one. */
    private static final int FIRST_PORT =
            11_000 + PORTS * (Integer.getInteger("other.forks", 0) + Integer.getInteger("fork", 0));

    private static final AtomicInteger NEXT_PORT =
            new AtomicInteger(ThreadLocalRandom.current().nextInt(PORTS));

    static {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> STARTED.forEach(Process::destroyForcibly)));
    }

    private Processes() {}

    public static Process start(ProcessBuilder builder) {
        try {
            Process process = builder.start();
            STARTED.add(process);
            process.onExit().thenAccept(STARTED::remove);
            return process;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** A JVM with this one's class path. */
    public static ProcessBuilder java(Class<?> main, List<String> args) {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx256m",
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-cp",
                System.getProperty("java.class.path"),
                main.getName()));
        command.addAll(args);
        return new ProcessBuilder(command);
    }

    public static void kill(Process process) {
        process.destroyForcibly().onExit().join();
    }

    public static void freeze(Process process) {
        signal("STOP", process);
    }

    public static void thaw(Process process) {
        signal("CONT", process);
    }

    /** Below the range of outgoing connections, so that none takes it first; so is the cluster bus, 10,000 higher. */
    public static int freePort() {
        while (true) {
            int port = FIRST_PORT + NEXT_PORT.getAndIncrement() % PORTS;
            try (ServerSocket own = new ServerSocket(port, 1, InetAddress.getLoopbackAddress());
                    ServerSocket bus = new ServerSocket(port + 10_000, 1, own.getInetAddress())) {
                return bus.getLocalPort() - 10_000;
            } catch (IOException taken) {
                System.out.println("Port " + port + " is taken");
            }
        }
    }

    public static Path newFolder() {
        try {
            return Files.createTempDirectory(
                    Files.createDirectories(Path.of("target", "servers").toAbsolutePath()), "");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static void signal(String name, Process process) {
        int status = start(new ProcessBuilder("sh", "-c", "kill -" + name + " " + process.pid()))
                .onExit()
                .join()
                .exitValue();
        assertThat(status).as("SIG%s to %s", name, process).isZero();
    }
}
