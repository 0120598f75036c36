package io.github.distlock.compatibility;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.distlock.lock.LockTemplate;
import io.github.distlock.testing.Processes;
import java.io.PrintStream;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.List;

/** A {@link Peer} in a JVM of its own, with the released jar in place of today's classes. */
final class ReleasedPeer implements AutoCloseable {
    /** The system property that names the jar. */
    static final String JAR = "released.jar";

    static final String NO_JAR = "It needs the released jar, which .ci/run builds";

    private final Process process;
    private final Iterator<String> output;

    ReleasedPeer(List<String> properties) throws URISyntaxException {
        Path today = Path.of(LockTemplate.class
                .getProtectionDomain()
                .getCodeSource()
                .getLocation()
                .toURI());
        ProcessBuilder java = Processes.java(Peer.class, properties).redirectErrorStream(true);
        java.command().replaceAll(part -> part.replace(today.toString(), System.getProperty(JAR)));
        process = Processes.start(java);
        output = process.inputReader(UTF_8).lines().iterator();
        assertThat(ask("origin jar")).endsWith(".jar");
    }

    String ask(String command) {
        new PrintStream(process.getOutputStream(), true, UTF_8).println(command);
        while (true) {
            String line = output.next();
            if (line.startsWith(Peer.ANSWER)) {
                return line.substring(Peer.ANSWER.length());
            }
            System.out.println("released: " + line);
        }
    }

    @Override
    public void close() {
        Processes.kill(process);
    }
}
