package io.github.distlock.internal.stock;

import java.util.List;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.Stream;

/** Lets one thread at a time pull units to a segment of an item, or read all its segments, for all who need that. */
final class Pulls {

    private final List<ReentrantLock> locks;
    private final Lock scanning = new ReentrantLock(true);
    private final AtomicLongArray ended;

    Pulls(int segments) {
        this.locks =
                Stream.generate(() -> new ReentrantLock(true)).limit(segments).toList();
        this.ended = new AtomicLongArray(segments);
    }

    Lock lockOf(int segment) {
        return locks.get(segment);
    }

    /** Taken after a segment's lock. */
    Lock scanning() {
        return scanning;
    }

    long ended(int segment) {
        return ended.get(segment);
    }

    void countEnd(int segment) {
        ended.incrementAndGet(segment);
    }
}
