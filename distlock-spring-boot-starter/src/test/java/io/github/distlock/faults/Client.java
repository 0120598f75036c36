package io.github.distlock.faults;

import static io.github.distlock.testing.Conditions.finish;
import static io.github.distlock.testing.Conditions.inThread;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.distlock.testing.Deployment;
import io.github.distlock.testing.Processes;
import io.github.distlock.testing.Relay;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;

/** A worker's process, and the relays through which it reaches each server. */
final class Client implements AutoCloseable {
    final Map<Integer, Relay> relays = new HashMap<>();

    private final List<String> args = new ArrayList<>();
    private final List<Workload> workloads;
    private volatile CompletableFuture<Runnable> nextHold = completedFuture(null);
    private volatile List<String> awaited = List.of();
    private Process process;
    private CompletableFuture<String> ending;
    private CompletableFuture<Boolean> served;

    Client(Deployment deployment, List<String> settings, Workload.Mix mix, List<Workload> workloads, long seed) {
        this.workloads = workloads;
        deployment.servers().forEach(server -> relays.put(server.port(), new Relay(server.port())));
        args.add(String.valueOf(seed));
        args.add(mix.name());
        args.add(relays.entrySet().stream()
                .map(relay -> relay.getKey() + ":" + relay.getValue().port())
                .collect(Collectors.joining(",")));
        args.addAll(deployment.properties(port -> relays.get(port).port()));
        args.addAll(settings);
        args.add("faults.pause=" + Integer.getInteger("faults.pause", 0));
        start();
    }

    void start() {
        Process started = Processes.start(Processes.java(Worker.class, args).redirectErrorStream(true));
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
                    int workload = Worker.workloadOf(Integer.parseInt(words[1]));
                    List<String> message = List.of(words).subList(2, words.length);
                    String reply = workloads.get(workload).handle(started.pid() + "/" + words[1], message);
                    Runnable answer = () -> tell(started, words[1] + " " + reply);
                    first.complete(true);
                    if (workload != 0
                            || !words[2].equals("enter")
                            || !message.containsAll(awaited)
                            || !nextHold.complete(answer)) {
                        answer.run();
                    }
                }
            });
            return true;
        });
        served.whenComplete((done, failure) -> end.complete(
                failure == null
                        ? "Its process has ended"
                        : "A history has refused a message: " + failure + " at " + List.of(failure.getStackTrace())));
        finish(first);
    }

    /** Waits until this client has entered a call of the first workload, and keeps it there until the result is run. */
    Runnable catchHolding(String... step) {
        awaited = List.of(step);
        nextHold = new CompletableFuture<>();
        return finish(nextHold);
    }

    /** Fails if a call has ended in an exception that its workload does not expect. */
    void assertWorking() {
        assertThat(ending.getNow("")).isEmpty();
    }

    void kill() {
        // This end is no failure, but an earlier one was.
        ending = ending.isDone() ? ending : new CompletableFuture<>();
        Processes.kill(process);
        served.exceptionally(closed -> true).join();
        workloads.forEach(workload -> workload.killed(String.valueOf(process.pid())));
    }

    void freeze() {
        Processes.freeze(process);
    }

    void thaw() {
        Processes.thaw(process);
    }

    /** The process lives on, so that it would go on renewing a lock that it had leaked. */
    void stop() {
        tell(process, "stop");
        assertThat(finish(ending)).isEqualTo("@ - idle");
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
