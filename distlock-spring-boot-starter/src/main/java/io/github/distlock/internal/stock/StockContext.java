package io.github.distlock.internal.stock;

import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.SetupException;
import io.github.distlock.internal.redis.Durability;
import io.github.distlock.internal.redis.Reply;
import io.github.distlock.internal.redis.Script;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.random.RandomGenerator;

/**
 * All that stock and checkout calls get from outside, so that a simulation can replace it.
 *
 * @param timeout how long one call may take
 */
public record StockContext(
        StockStore store, StockProperties properties, Duration timeout, Scheduler clock, RandomGenerator random) {
    public StockContext {
        // A record that expired between two sendings of one call would let it run twice.
        long orderTtl = properties.orderTtl().toMillis();
        SetupException.unlessAtLeast("distlock.stock.order-ttl", orderTtl, timeout.toMillis(), "distlock.lua.timeout");
    }

    public Duration orderTtl() {
        return properties.orderTtl();
    }

    /** The deadline of a call that begins now. */
    public long deadline() {
        return clock.now() + timeout.toNanos();
    }

    /** A short id, for what must differ from its like under one name. */
    public String newId() {
        return Long.toString(random.nextLong(Long.MAX_VALUE), Character.MAX_RADIX);
    }

    /** The id of a call in a transaction. The scripts know it by its last character. */
    public String newClaim() {
        return newId() + "?";
    }

    /** Sends a script whose answer must survive a failover. */
    public CompletableFuture<Reply> send(Script script, List<String> keys, List<?> args, long deadline) {
        return store.run(script.with(durability()), keys, args, deadline);
    }

    Durability durability() {
        return properties.waitForReplicas() ? Durability.WRITE : Durability.NONE;
    }
}
