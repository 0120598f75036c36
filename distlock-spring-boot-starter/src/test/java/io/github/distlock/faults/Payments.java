package io.github.distlock.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.distlock.StoreUnavailableException;
import io.github.distlock.idempotency.Idempotent;
import io.github.distlock.idempotency.RequestInProgressException;
import io.github.distlock.internal.Digests;
import io.github.distlock.testing.App;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;

/** Idempotent payments, each tried again and again by any client in the seconds after its first try. */
final class Payments implements Workload {
    private final Map<String, Run> runs = new HashMap<>();
    private final Map<String, Set<String>> tried = new HashMap<>();
    private final Set<String> killed = new HashSet<>();
    private final List<String> violations = new ArrayList<>();
    private int keys;
    private long results;

    private record Run(String process, String receipt) {}

    /** The application's service. */
    static class Service {
        @Idempotent(name = "pay", key = "#id", fingerprint = "#id")
        public String pay(String id, Line history) {
            return history.ask("run", id);
        }
    }

    @Override
    public void call(App app, App hasty, Line history, Random random) {
        String id = history.ask("begin", random.nextInt(3) == 0 ? 0 : 1 + random.nextInt(40));
        try {
            history.ask("result", id, app.get(Service.class).pay(id, history));
        } catch (RequestInProgressException | StoreUnavailableException e) {
            history.ask("refused");
        }
        Workload.pause(200);
    }

    @Override
    public synchronized String handle(String thread, List<String> words) {
        String process = thread.split("/", 2)[0];
        switch (words.get(0)) {
            case "begin" -> {
                int age = Integer.parseInt(words.get(1));
                String id = String.valueOf(age == 0 ? ++keys : keys - age);
                tried.computeIfAbsent(process, absent -> new HashSet<>()).add(id);
                return id;
            }
            case "run" -> {
                Run run = new Run(process, UUID.randomUUID().toString());
                Run earlier = runs.put(words.get(1), run);
                // A crash between the run and the storing of its result is a documented limit.
                if (earlier != null && !killed.contains(earlier.process())) {
                    violations.add("payment " + words.get(1) + " ran twice");
                }
                return run.receipt();
            }
            case "result" -> {
                results++;
                if (!runs.get(words.get(1)).receipt().equals(words.get(2))) {
                    violations.add("payment " + words.get(1) + " got another run's receipt");
                }
            }
            default -> {}
        }
        return "noted";
    }

    @Override
    public synchronized void killed(String process) {
        killed.add(process);
    }

    @Override
    public synchronized long progress() {
        return results;
    }

    /** The locks that killed clients may have left to run out. */
    synchronized Set<String> locksOfTheKilled() {
        return killed.stream()
                .flatMap(process -> tried.getOrDefault(process, Set.of()).stream())
                .map(id -> "lock:idempotent:" + Digests.of(List.of("distlock:idempotent:pay:" + id)))
                .collect(Collectors.toSet());
    }

    @Override
    public synchronized String check(App app) {
        assertThat(violations).isEmpty();
        return "%d payments, %d repeats".formatted(runs.size(), results - runs.size());
    }
}
