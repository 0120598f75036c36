package io.github.distlock.simulation;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.Predicate;

/** What all the parts of one schedule share: its clock, its dice, its servers, and the record of what happened. */
final class World {

    /** What a schedule may do to its instances. */
    enum Fault {
        SLOW_MESSAGE,
        LOST_REQUEST,
        LOST_REPLY,
        REPEATED_REQUEST,
        /** A copy of a request arrives after later requests. */
        LATE_COPY,
        PARTITION,
        PAUSE,
        KEY_LOSS,
        FORCED_RELEASE,
        INTERRUPT,
        CANCEL,
        SHUTDOWN
    }

    final VirtualTime time = new VirtualTime();
    final SplittableRandom random;
    final List<MemoryRedis> servers = new ArrayList<>();
    final Set<Fault> faults = EnumSet.noneOf(Fault.class);

    private final List<Event> events = new ArrayList<>();

    /** Something that happened, of a kind that the test counts. */
    record Event(long at, Object kind, Object subject) {
        @Override
        public String toString() {
            return String.format("%9.3fms %s %s", at / 1e6, kind, subject);
        }
    }

    /** @param drift by how much the servers' clocks run fast */
    World(long seed, int serverCount, double drift) {
        this.random = new SplittableRandom(seed);
        for (int i = 0; i < serverCount; i++) {
            servers.add(new MemoryRedis(() -> (long) (time.now() * (1 + drift))));
        }
    }

    static long millis(long count) {
        return MILLISECONDS.toNanos(count);
    }

    long upTo(long millis) {
        return random.nextLong(millis(millis));
    }

    boolean oneIn(int count) {
        return random.nextInt(count) == 0;
    }

    <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    /** Whether the fault is one of this schedule's, and happens now. */
    boolean strikes(Fault fault, int oneIn, Object subject) {
        boolean strikes = faults.contains(fault) && oneIn(oneIn);
        if (strikes) {
            record(fault, subject);
        }
        return strikes;
    }

    /** Whether the servers and the instances all answer promptly, so that the promises about time and order apply in full. */
    boolean isPrompt() {
        return faults.stream().allMatch(fault -> fault.compareTo(Fault.PAUSE) > 0 || fault == Fault.REPEATED_REQUEST);
    }

    <T> boolean majority(List<T> ofServers, Predicate<T> test) {
        int count = 0;
        for (T server : ofServers) {
            count += test.test(server) ? 1 : 0;
        }
        return count > ofServers.size() / 2;
    }

    void record(Object kind, Object subject) {
        events.add(new Event(time.now(), kind, subject));
    }

    List<Event> events() {
        return events;
    }
}
