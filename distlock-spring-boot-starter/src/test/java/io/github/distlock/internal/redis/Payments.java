package io.github.distlock.internal.redis;

import io.github.distlock.idempotency.Idempotent;
import java.util.concurrent.atomic.AtomicInteger;

/** An idempotent service that counts its runs. */
class Payments {
    private final AtomicInteger runs = new AtomicInteger();

    @Idempotent(name = "pay", key = "#id", waitTime = "10s")
    public int pay(String id) {
        return runs.incrementAndGet();
    }

    public int runs() {
        return runs.get();
    }
}
