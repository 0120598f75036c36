package io.github.distlock.internal.admission;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

/**
 * How many calls may be on their way to one server. Scripts differ a thousandfold in their cost, so it goes by how long the answers take, as
 * TCP's congestion window does. Its owner's monitor guards it.
 */
final class Window {
    private static final int LEAST = 16;
    private static final int FIRST = 128;
    private static final int MOST = 1024;

    /** How much longer an answer may take than on an idle server. */
    private static final long BACKLOG = MILLISECONDS.toNanos(100);

    /** Any more is taken for the backlog of other instances. */
    private static final long LONGEST_ROUND_TRIP = MILLISECONDS.toNanos(250);

    private static final long RISE = MILLISECONDS.toNanos(5);

    private int size = FIRST;
    private int taken;

    /** The way there and back, with any wait for the replicas. It rises only while few calls are made, so a backlog does not pass for it. */
    private long roundTrip = LONGEST_ROUND_TRIP;

    /** A call that is slow although a later one was quick has met no backlog, but a master that is down or an item that is being rebuilt. */
    private long lastQuickStart = Long.MIN_VALUE;

    boolean hasRoom() {
        return taken < size;
    }

    /** Gives the call's place, from 1. */
    int enter() {
        return ++taken;
    }

    /** @param wanted whether other calls are waiting for room */
    void leave(int place, long began, long now, boolean wanted) {
        long took = now - began;
        boolean idle = !wanted && place <= LEAST && taken <= LEAST;
        taken--;
        roundTrip = Math.min(took, idle ? Math.min(roundTrip + RISE, LONGEST_ROUND_TRIP) : roundTrip);
        long aim = roundTrip + BACKLOG;
        if (took > aim) {
            // The calls that were ahead of it show what the server gets done in that time.
            long fitting = began < lastQuickStart ? size : Math.max(place, taken) * aim / took;
            size = (int) Math.max(LEAST, Math.min(size, fitting));
            return;
        }
        lastQuickStart = Math.max(lastQuickStart, began);
        if (wanted && size * took < place * aim) {
            size = Math.min(MOST, size + 1);
        } else if (idle) {
            size += Integer.signum(FIRST - size);
        }
    }
}
