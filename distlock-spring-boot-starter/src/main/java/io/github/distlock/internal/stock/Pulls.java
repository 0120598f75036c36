package io.github.distlock.internal.stock;

import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.Stream;

/** Lets one thread at a time pull units to a segment of an item, so that it does that for all who need them. */
final class Pulls {

    private final List<ReentrantLock> locks;
    private final AtomicLong ended = new AtomicLong();

    Pulls(int segments) {
        this.locks =
                Stream.generate(() -> new ReentrantLock(true)).limit(segments).toList();
    }

    Lock lockOf(int segment) {
        return locks.get(segment);
    }

    long ended() {
        return ended.get();
    }

    void countEnd() {
        ended.incrementAndGet();
    }
}
