package io.github.distlock.faults;

import static io.github.distlock.testing.Conditions.finish;
import static io.github.distlock.testing.Conditions.inThread;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.distlock.testing.Cluster;
import io.github.distlock.testing.Deployment;
import io.github.distlock.testing.Processes;
import io.github.distlock.testing.Relay;
import io.github.distlock.testing.Sentinels;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;

/** A seller's process, and the relays through which it reaches each server. */
final class Client implements AutoCloseable {
    final Map<Integer, Relay> relays = new HashMap<>();

    private final List<String> args = new ArrayList<>();
    private final History history;
    private volatile CompletableFuture<Runnable> nextHold = completedFuture(null);
    private Process process;
    private CompletableFuture<String> ending;
    private CompletableFuture<Boolean> served;

    Client(Deployment deployment, History history, long seed) {
        this.history = history;
        deployment.servers().forEach(server -> relays.put(server.port(), new Relay(server.port())));
        args.add(String.valueOf(seed));
        args.add(relays.entrySet().stream()
                .map(relay -> relay.getKey() + ":" + relay.getValue().port())
                .collect(Collectors.joining(",")));
        args.addAll(deployment.properties(port -> relays.get(port).port()));
        args.addAll(List.of(
                "distlock.lock.watchdog-timeout=1500ms", "distlock.zookeeper.session-timeout=2s", "redis.lazy=true"));
        if (deployment instanceof Sentinels || deployment instanceof Cluster) {
            args.add("distlock.lock.min-replicas=1");
        }
        start();
    }

    void start() {
        Process started = Processes.start(Processes.java(Seller.class, args).redirectErrorStream(true));
        CompletableFuture<String> end = new CompletableFuture<>();
        CompletableFuture<Boolean> first = new CompletableFuture<>();
        process = started;
        ending = end;
        served = inThread(() -> {
            started.inputReader(UTF_8).lines().forEach(line -> {
                String[] words = line.split(" ");
                if (!words[0].equals("@")) {
                    System.out.println(started.pid() + " " + line);
                } else if (words[1].equals("-")) {
                    end.complete(line);
                } else {
                    first.complete(true);
                    long units = history.handle(started.pid() + "/" + words[1], words[2], Long.parseLong(words[3]));
                    Runnable answer = () -> tell(started, words[1] + " " + units);
                    if (!words[2].equals("enter") || !nextHold.complete(answer)) {
                        answer.run();
                    }
                }
            });
            return true;
        });
        finish(first);
    }

    /** Waits until this client is inside the lock, and keeps it there until the result is run. */
    Runnable catchHolding() {
        nextHold = new CompletableFuture<>();
        return finish(nextHold);
    }

    void kill() {
        Processes.kill(process);
        served.exceptionally(closed -> true).join();
        history.killed(String.valueOf(process.pid()));
    }

    void freeze() {
        Processes.freeze(process);
    }

    void thaw() {
        Processes.thaw(process);
    }

    /** The process lives on, so that it would go on renewing a lock that it had leaked. */
    void stopSelling() {
        tell(process, "stop");
        assertThat(finish(ending)).contains("idle");
    }

    @Override
    public void close() {
        kill();
        relays.values().forEach(Relay::close);
    }

    private static void tell(Process process, String line) {
        new PrintStream(process.getOutputStream(), true, UTF_8).print(line + "\n");
    }
}
