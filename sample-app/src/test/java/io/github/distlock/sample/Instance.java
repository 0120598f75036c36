package io.github.distlock.sample;

import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/** The packaged sample in a JVM of its own. */
final class Instance implements AutoCloseable {
    private static final Path JAR = Path.of(System.getProperty("sample.jar", "target/sample-app.jar"));

    private static final Pattern READY = Pattern.compile("Open (http://\\S+) or try: curl");
    private static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    final Process process;
    final String url;

    Instance(String... args) throws IOException {

        Path log = Files.createTempFile(Path.of("target"), "instance", ".log");
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-Djava.io.tmpdir=" + Path.of("target").toAbsolutePath(),
                "-jar",
                JAR.toString()));
        command.addAll(List.of(args));
        if (command.stream().noneMatch(arg -> arg.startsWith("--server.port="))) {
            command.add("--server.port=0");
        }
        process = new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        Runtime.getRuntime().addShutdownHook(new Thread(process::destroy));
        org.awaitility.Awaitility.await()
                .atMost(ofMinutes(2))
                .until(() -> !process.isAlive()
                        || READY.matcher(Files.readString(log)).find());
        url = READY.matcher(Files.readString(log))
                .results()
                .findFirst()
                .orElseThrow(() -> new AssertionError("The sample did not start; see " + log))
                .group(1);
    }

    HttpResponse<String> send(String method, String path, String... headers) {
        HttpRequest.Builder request =
                HttpRequest.newBuilder(URI.create(url + path)).method(method, HttpRequest.BodyPublishers.noBody());
        return HTTP.sendAsync(
                        (headers.length == 0 ? request : request.headers(headers)).build(),
                        HttpResponse.BodyHandlers.ofString())
                .join();
    }

    HttpResponse<String> post(String path, String... headers) {
        return send("POST", path, headers);
    }

    String get(String path) {
        return send("GET", path).body();
    }

    /** The embedded Redis, which is its one child until RedLock is used. */
    ProcessHandle redis() {
        return process.children().findAny().orElseThrow();
    }

    void frozen(Runnable step) {
        frozen(process.toHandle(), step);
    }

    /** Runs the step while the process stands still. */
    static void frozen(ProcessHandle process, Runnable step) {
        signal("STOP", process);
        try {
            step.run();
        } finally {
            signal("CONT", process);
        }
    }

    private static void signal(String name, ProcessHandle process) {
        assertThatCode(() -> assertThat(new ProcessBuilder("sh", "-c", "kill -" + name + " " + process.pid())
                                .start()
                                .waitFor())
                        .isZero())
                .doesNotThrowAnyException();
    }

    /** Stops it as Ctrl-C does. */
    @Override
    public void close() {
        process.destroy();
        process.onExit().join();
    }
}
