package io.github.distlock.internal.stock;

import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.redis.Durability;
import io.github.distlock.internal.redis.Redis;
import io.github.distlock.internal.redis.Reply;
import io.github.distlock.internal.redis.Script;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * Redis as the stock and checkout calls use it.
 *
 * @param durability what their answers wait for
 * @param orderTtl how long an order is remembered
 * @param timeout how long one call may take
 */
public record StockRedis(Redis redis, Durability durability, Duration orderTtl, Duration timeout, Scheduler clock) {

    /** The deadline of a call that begins now. */
    public long deadline() {
        return clock.now() + timeout.toNanos();
    }

    /** Sends a script that is safe to repeat, and whose answer must survive a failover. */
    public CompletableFuture<Reply> send(Script script, List<String> keys, List<?> args, long deadline) {
        return redis.repeatable(script.with(durability), keys, args, deadline);
    }
}
