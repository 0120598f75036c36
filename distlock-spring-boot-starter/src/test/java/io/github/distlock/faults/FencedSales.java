package io.github.distlock.faults;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.distlock.StoreUnavailableException;
import io.github.distlock.lock.LockBusyException;
import io.github.distlock.lock.LockLostException;
import io.github.distlock.lock.LockOptions;
import io.github.distlock.testing.App;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;

/** A stock that refuses stale fencing tokens, and the record of every hold that used it. */
final class FencedSales implements Workload {
    private static final LockOptions KEY = LockOptions.key("stock").waitTime(ofSeconds(1));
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

    @Override
    public void call(App app, App hasty, Line history, Random random) {
        try {
            hasty.locks().run(KEY, lock -> {
                long left = Long.parseLong(history.ask("enter", lock.fencingToken()));
                Workload.pause(random.nextInt(20) == 0 ? 200 : random.nextInt(30));
                history.ask("write", left - 1);
            });
            history.ask("released");
        } catch (LockLostException e) {
            history.ask("lost");
        } catch (LockBusyException | StoreUnavailableException e) {
            Workload.pause(10);
        }
    }

    @Override
    public synchronized String handle(String thread, List<String> words) {
        switch (words.get(0)) {
            case "enter" -> enter(thread, Long.parseLong(words.get(1)));
            case "write" -> write(byThread.get(thread), Long.parseLong(words.get(1)));
            default -> byThread.remove(thread).ending = words.get(0);
        }
        return String.valueOf(units);
    }

    @Override
    public synchronized void killed(String process) {
        byThread.keySet().removeIf(thread -> thread.startsWith(process + "/"));
    }

    @Override
    public synchronized long progress() {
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

    @Override
    public synchronized String check(App app) {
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
