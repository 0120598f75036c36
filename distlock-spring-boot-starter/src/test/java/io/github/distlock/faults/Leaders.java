package io.github.distlock.faults;

import static io.github.distlock.testing.Conditions.finish;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.distlock.lock.LeaderElection;
import io.github.distlock.lock.Leadership;
import io.github.distlock.lock.LockOptions;
import io.github.distlock.testing.App;
import io.github.distlock.testing.Conditions;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/**
 * Every client stands for one office, leads for a while and resigns. A leader that another has overtaken does not resign: it
 * waits, and must be interrupted.
 */
final class Leaders implements Workload {
    private final Map<String, Long> tokenByThread = new HashMap<>();
    private final Set<Long> tokens = new HashSet<>();
    private final Set<String> untold = new HashSet<>();
    private final List<Long> givenTwice = new ArrayList<>();
    private long highest;
    private long terms;
    private long overtaken;

    @Override
    public void call(App app, App hasty, Line history, Random random) {
        CompletableFuture<Optional<Long>> elected = new CompletableFuture<>();
        CompletableFuture<Boolean> interrupted = new CompletableFuture<>();
        Leadership leadership = hasty.get(LeaderElection.class).lead(LockOptions.key("office"), lock -> {
            elected.complete(Optional.of(lock.fencingToken()));
            Conditions.untilInterrupted();
            interrupted.complete(true);
        });
        try (leadership) {
            finish(elected.completeOnTimeout(Optional.empty(), 100 + random.nextInt(3000), MILLISECONDS))
                    .ifPresent(token -> {
                        history.ask("lead", token);
                        Workload.pause(random.nextInt(150));
                        if (history.ask("resign").equals("overtaken")) {
                            finish(interrupted);
                            history.ask("interrupted");
                        }
                    });
        }
    }

    @Override
    public synchronized String handle(String thread, List<String> words) {
        if (words.get(0).equals("lead")) {
            long token = Long.parseLong(words.get(1));
            if (!tokens.add(token)) {
                givenTwice.add(token);
            }
            tokenByThread.put(thread, token);
            highest = Math.max(highest, token);
        } else if (words.get(0).equals("interrupted")) {
            untold.remove(thread);
        } else if (tokenByThread.remove(thread) < highest) {
            overtaken++;
            untold.add(thread);
            return "overtaken";
        } else {
            terms++;
        }
        return "noted";
    }

    @Override
    public synchronized void killed(String process) {
        untold.removeIf(thread -> thread.startsWith(process + "/"));
    }

    @Override
    public synchronized long progress() {
        return terms;
    }

    @Override
    public synchronized String check(App app) {
        assertThat(givenTwice).as("tokens of two leaders").isEmpty();
        assertThat(untold).as("leaders that were overtaken and not interrupted").isEmpty();
        return "%d terms of leaders, %d overtaken".formatted(terms + overtaken, overtaken);
    }
}
