package io.github.distlock.faults;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A stock that refuses stale fencing tokens, and the record of every hold that used it. */
final class History {
    private static final long LOADED = 1_000_000_000;

    private final List<Hold> holds = new ArrayList<>();
    private final Map<String, Hold> byThread = new HashMap<>();
    private final List<String> violations = new ArrayList<>();
    private long units = LOADED;
    private long fence;
    private long sold;
    private long refused;

    private static final class Hold {
        long token;
        long soldAtEntry;
        boolean inside = true;
        /** A holder with a higher token entered before this one had left. */
        boolean overtaken;
        /** Stays so if its process is killed. */
        String ending = "killed";
    }

    /** Answers one message of a worker's thread. */
    synchronized long handle(String thread, String message, long value) {
        Hold hold = byThread.get(thread);
        switch (message) {
            case "enter" -> enter(thread, value);
            case "write" -> write(hold, value);
            default -> byThread.remove(thread).ending = message;
        }
        return units;
    }

    synchronized void killed(String worker) {
        byThread.keySet().removeIf(thread -> thread.startsWith(worker + "/"));
    }

    synchronized long sold() {
        return sold;
    }

    synchronized long refused() {
        return refused;
    }

    synchronized long losses() {
        return holds.stream().filter(hold -> hold.ending.equals("lost")).count();
    }

    synchronized void assertNoStaleWrite() {
        assertThat(violations).isEmpty();
    }

    synchronized String check() {
        assertNoStaleWrite();
        assertThat(sold).as("units sold, against units gone").isEqualTo(LOADED - units);
        assertThat(holds.stream().map(hold -> hold.token).distinct().count())
                .as("distinct tokens")
                .isEqualTo(holds.size());
        assertThat(holds.stream()
                        .filter(hold -> hold.overtaken && hold.ending.equals("released"))
                        .map(hold -> hold.token))
                .as("holders that were overtaken or got an old token, and were not told")
                .isEmpty();
        return "%d holds, %d losses reported, %d overlaps, %d stale writes refused"
                .formatted(
                        holds.size(),
                        losses(),
                        holds.stream().filter(hold -> hold.overtaken).count(),
                        refused);
    }

    private void enter(String thread, long token) {
        Hold hold = new Hold();
        hold.token = token;
        hold.soldAtEntry = sold;
        hold.overtaken = token < fence;
        byThread.values().stream()
                .filter(other -> other.inside && other.token < token)
                .forEach(other -> other.overtaken = true);
        fence = Math.max(fence, token);
        holds.add(hold);
        byThread.put(thread, hold);
    }

    private void write(Hold hold, long left) {
        hold.inside = false;
        if (hold.token < fence) {
            refused++;
            return;
        }
        if (hold.soldAtEntry != sold) {
            violations.add("a stale write was accepted from " + hold.token);
        }
        units = left;
        sold++;
    }
}
