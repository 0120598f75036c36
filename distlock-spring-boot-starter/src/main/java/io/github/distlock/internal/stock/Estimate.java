package io.github.distlock.internal.stock;

import java.util.Map;

/**
 * How many units this instance believes each segment of an item to have, so that a pull need not read them all. It only
 * picks whom to ask: no verdict rests on it.
 */
final class Estimate {

    private final long[] units;
    private long scans;

    Estimate(int segments) {
        this.units = new long[segments];
    }

    synchronized long scans() {
        return scans;
    }

    synchronized void learn(Scan scan) {
        scans++;
        for (int segment = 0; segment < units.length; segment++) {
            units[segment] = scan.units(segment);
        }
    }

    synchronized void noteSale(int segment, long quantity) {
        units[segment] = Math.max(0, units[segment] - quantity);
    }

    synchronized void noteTransfer(int giver, int taker, long given, long left) {
        units[giver] = Math.min(units[giver], left);
        units[taker] += given;
    }

    /**
     * Sets aside what the richest segments should give to a home that is short, so that the next pull asks others.
     *
     * @return the units wanted of each giver; none if the others do not seem to have the quantity
     */
    synchronized Map<Integer, Long> reserve(int home, long quantity) {
        units[home] = 0;
        Map<Integer, Long> wanted = Segments.plan(units.length, segment -> units[segment], home, quantity);
        if (wanted.values().stream().mapToLong(Long::longValue).sum() < quantity) {
            return Map.of();
        }
        wanted.forEach((giver, amount) -> units[giver] -= amount);
        return wanted;
    }
}
