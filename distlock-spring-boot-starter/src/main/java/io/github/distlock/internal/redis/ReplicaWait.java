package io.github.distlock.internal.redis;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.redisson.CommandConnection;
import io.github.distlock.internal.redisson.RedisErrors;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** The client's half of {@code replicas.lua}: a script says how many replicas must have its write, and WAIT follows. */
final class ReplicaWait {

    private static final Log log = LogFactory.getLog(ReplicaWait.class);
    private static final long LONGEST_MILLIS = 400;

    private final String demand;
    private final Scheduler scheduler;
    private final AtomicBoolean warned = new AtomicBoolean();

    ReplicaWait(@Nullable Integer minReplicas, boolean failsOver, Scheduler scheduler) {
        this.demand = minReplicas != null ? minReplicas.toString() : failsOver ? "all" : "known";
        this.scheduler = scheduler;
    }

    List<Object> withDemand(List<?> args) {
        List<Object> all = new ArrayList<>(args.size() + 1);
        all.addAll(args);
        all.add(demand);
        return all;
    }

    long needed(List<?> reply) {
        long needed = (Long) reply.get(0);
        if (needed < 0) {
            warnOnce(
                    "This Redis user may not run INFO, so grants do not wait for replicas. Allow INFO, or set distlock.lock.min-replicas (0 if the server has none).");
        }
        return needed;
    }

    /** How many replicas have everything that this connection wrote. The sweep of the connection bounds the wait for the reply. */
    CompletableFuture<Long> await(CommandConnection connection, long needed, long deadline) {
        long millis = Math.max(1, Math.min(LONGEST_MILLIS, NANOSECONDS.toMillis(deadline - scheduler.now()) / 2));
        return connection.awaitReplicas(needed, millis).exceptionally(failure -> {
            warnOnce("Redis refused WAIT, so no grant can be confirmed: " + RedisErrors.text(failure)
                    + ". Allow WAIT, or set distlock.lock.min-replicas to 0.");
            return 0L;
        });
    }

    static Throwable shortfall(long acknowledged, long needed) {
        return RedisErrors.of("only " + acknowledged + " of " + needed
                + " replicas confirmed the write (see distlock.lock.min-replicas)");
    }

    private void warnOnce(String message) {
        if (warned.compareAndSet(false, true)) {
            log.warn(message);
        }
    }
}
