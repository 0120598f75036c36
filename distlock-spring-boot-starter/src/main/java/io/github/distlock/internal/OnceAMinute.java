package io.github.distlock.internal;

import static java.util.concurrent.TimeUnit.MINUTES;

import java.util.concurrent.atomic.AtomicLong;

/** Spaces out the warnings of a background task that keeps failing. */
public final class OnceAMinute {
    private final AtomicLong next = new AtomicLong(Long.MIN_VALUE);

    /** True for one caller, and then for none until a minute has passed. */
    public boolean allows(Scheduler clock) {
        long now = clock.now();
        long due = next.get();
        return now >= due && next.compareAndSet(due, now + MINUTES.toNanos(1));
    }
}
