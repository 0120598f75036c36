package io.github.distlock.internal.stock;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** The most units that an item had left a moment ago, so that the orders after a sell-out need not read every segment. */
final class SoldOutCache {
    private static final long LIFE = MILLISECONDS.toNanos(100);

    private final AtomicLong restocks = new AtomicLong();
    private volatile @Nullable Reading reading;

    /** At most so many units were left at some time after {@code at}. */
    private record Reading(long units, long at, long restocks) {}

    /** The number of this instance's top-ups and refunds, each of which voids what is known. */
    long restocks() {
        return restocks.get();
    }

    void countRestock() {
        restocks.incrementAndGet();
    }

    void learn(long units, long at, long restocksBefore) {
        reading = new Reading(units, at, restocksBefore);
    }

    /** Drops a reading that a count has shown to be out of date. */
    void noteCount(long units) {
        if (wasBelow(units)) {
            reading = null;
        }
    }

    /** Whether the last reading was lower, however long ago. */
    boolean wasBelow(long quantity) {
        Reading known = reading;
        return known != null && known.units() < quantity;
    }

    boolean isBelow(DeductRequest request, long now) {
        Reading known = reading;
        if (known == null || known.units() >= request.quantity()) {
            return false;
        }
        Long since = request.since();
        return since != null ? known.at() > since : now - known.at() < LIFE && known.restocks() == restocks.get();
    }
}
