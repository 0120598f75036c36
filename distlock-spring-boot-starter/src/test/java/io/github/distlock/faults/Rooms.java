package io.github.distlock.faults;

import static io.github.distlock.testing.Conditions.eventually;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.distlock.StoreUnavailableException;
import io.github.distlock.lock.LockBusyException;
import io.github.distlock.lock.LockLostException;
import io.github.distlock.lock.LockOptions;
import io.github.distlock.lock.LockType;
import io.github.distlock.testing.App;
import io.github.distlock.testing.Replicated;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Locks of every type, with a lease that outlasts the run. So no overlap and no loss is excused, and a lock whose
 * release was forgotten stays for good. Each fault has keys of its own, so that such a lock is found soon after.
 */
final class Rooms implements Workload {
    private final Map<String, List<Visit>> inside = new HashMap<>();
    private final Map<String, Visit> byThread = new HashMap<>();
    private final List<String> violations = new ArrayList<>();
    private int round;
    private int excusedUpTo = -1;
    private long visits;

    private enum Kind {
        EXCLUSIVE("a", 1, key -> key),
        FAIR("b", 1, key -> key.type(LockType.FAIR)),
        READ("c", Integer.MAX_VALUE, key -> key.type(LockType.READ)),
        WRITE("c", 1, key -> key.type(LockType.WRITE)),
        PERMIT("d", 2, key -> key.permits(2));

        final String room;
        final int capacity;

        @SuppressWarnings("ImmutableEnumChecker")
        final UnaryOperator<LockOptions> options;

        Kind(String room, int capacity, UnaryOperator<LockOptions> options) {
            this.room = room;
            this.capacity = capacity;
            this.options = options;
        }
    }

    private record Visit(String thread, String key, Kind kind) {}

    @Override
    public void call(App app, App hasty, Line history, Random random) {
        Kind kind = Kind.values()[random.nextInt(Kind.values().length)];
        String key = "room:" + history.ask("round") + ":{" + kind.room + "}";
        try {
            app.locks()
                    .run(
                            kind.options.apply(LockOptions.key(key)
                                    .leaseTime(Duration.ofDays(1))
                                    .waitTime(ofMillis(300))),
                            lock -> {
                                history.ask("enter", key, kind);
                                Workload.pause(random.nextInt(random.nextInt(30) == 0 ? 2000 : 200));
                                history.ask("leave");
                            });
        } catch (LockLostException e) {
            history.ask("lost", key);
        } catch (LockBusyException | StoreUnavailableException e) {
            Workload.pause(10);
        }
    }

    @Override
    public synchronized String handle(String thread, List<String> words) {
        switch (words.get(0)) {
            case "enter" -> enter(new Visit(thread, words.get(1), Kind.valueOf(words.get(2))));
            case "leave" -> leave(byThread.remove(thread));
            case "lost" -> violations.add(thread + " lost " + words.get(1));
            default -> {}
        }
        return String.valueOf(round);
    }

    @Override
    public synchronized void killed(String process) {
        excusedUpTo = round++;
    }

    @Override
    public synchronized long progress() {
        return visits;
    }

    /** Moves on to new keys, and waits until those from before the last fault are free. */
    void nextRound(Replicated deployment) {
        int current;
        synchronized (this) {
            assertThat(violations).isEmpty();
            current = round++;
        }
        eventually(() -> assertThat(left(deployment, current)).as("locks left").isEmpty());
    }

    void assertNoneLeft(Replicated deployment) {
        eventually(() ->
                assertThat(left(deployment, Integer.MAX_VALUE)).as("locks left").isEmpty());
    }

    @Override
    public synchronized String check(App app) {
        assertThat(violations).isEmpty();
        return visits + " locks of every type";
    }

    /** Those of a killed client do not count. */
    private List<String> left(Replicated deployment, int before) {
        int excused;
        synchronized (this) {
            excused = excusedUpTo;
        }
        return IntStream.range(Math.max(excused + 1, round - 3), Math.min(before, round + 1))
                .boxed()
                .flatMap(number -> Stream.of(Kind.values()).map(kind -> "lock:room:" + number + ":{" + kind.room + "}"))
                .filter(key -> deployment.masterOf(key).call("EXISTS", key).equals(1L))
                .toList();
    }

    private void enter(Visit visit) {
        List<Visit> visitors = inside.computeIfAbsent(visit.key(), key -> new ArrayList<>());
        visitors.add(visit);
        byThread.put(visit.thread(), visit);
        if (visitors.stream().anyMatch(each -> each.kind().capacity < visitors.size())) {
            violations.add("together inside: " + visitors);
        }
    }

    private void leave(Visit visit) {
        inside.get(visit.key()).remove(visit);
        visits++;
    }
}
