package io.github.distlock.internal.redis;

import io.github.distlock.internal.Futures;
import io.github.distlock.internal.redisson.RedisErrors;
import io.github.distlock.internal.redisson.RedisServer;
import java.util.concurrent.CompletableFuture;

/** Those who decide which server is a master. */
interface Arbiter {
    /**
     * Asks them now. It fails, with the reason, unless they say that the server is still the master and that no
     * failover is under way.
     *
     * @param doubtedFor how long ago the server first showed this state
     */
    CompletableFuture<?> confirm(RedisServer server, Replication seen, long doubtedFor);

    /** Throws the reason for a refusal unless the condition holds. */
    static void require(boolean condition, String reason) {
        if (!condition) {
            throw Futures.rethrow(RedisErrors.of("a replica may have been promoted, and " + reason));
        }
    }
}
