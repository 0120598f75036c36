package io.github.distlock.internal.redis;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.github.distlock.StoreUnavailableException;
import io.github.distlock.internal.Futures;
import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.SetupException;
import io.github.distlock.internal.redisson.Command;
import io.github.distlock.internal.redisson.RedisErrors;
import io.github.distlock.internal.redisson.Topology;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** Finds out whether Redis would remember what lives nowhere else. It asks again now and then, since settings change. */
public final class Retention {
    private static final Script PING = Script.of("ping", "return 1");
    private static final long LIFE_OF_YES = SECONDS.toNanos(10);
    private static final long LIFE_OF_NO = SECONDS.toNanos(1);

    private final Redis redis;
    private final Topology topology;
    private final AtomicBoolean sawReplica;
    private final Scheduler clock;
    private volatile @Nullable Finding last;
    private CompletableFuture<Finding> asking = failedFuture(new CancellationException());

    private record Finding(Optional<String> problem, long at) {}

    Retention(Redis redis, Topology topology, AtomicBoolean sawReplica, Scheduler clock) {
        this.redis = redis;
        this.topology = topology;
        this.sawReplica = sawReplica;
        this.clock = clock;
    }

    /** The refusal to keep this in Redis alone, for the reason that {@link #problem} has given. */
    public static SetupException refusal(String what, String reason) {
        return new SetupException(
                what + " would live in Redis alone, which may forget it: " + reason,
                "Give the application a database, which then decides. Or set Redis's maxmemory-policy to noeviction, and give it"
                        + " appendonly yes or a replica. Or set distlock.accept-data-loss=true");
    }

    /** Why Redis may forget, if it may. */
    public CompletableFuture<Optional<String>> problem(long deadline) {
        Finding known = last;
        if (known == null || (known.problem().isPresent() && clock.now() - known.at() > LIFE_OF_NO)) {
            return ask(deadline).thenApply(Finding::problem);
        }
        if (clock.now() - known.at() > LIFE_OF_YES) {
            ask(deadline);
        }
        return completedFuture(known.problem());
    }

    private synchronized CompletableFuture<Finding> ask(long deadline) {
        if (asking.isDone()) {
            // A lazy client knows no master before its first call.
            CompletableFuture<?> connected = topology.masters().isEmpty()
                    ? Futures.retryable(redis.repeatable(PING, List.of(), List.of(), deadline))
                    : completedFuture(true);
            asking = connected
                    .thenCompose(up -> Survey.of(
                            topology.masters(),
                            () -> List.of(new Command("INFO")),
                            topology.masters().size(),
                            clock))
                    .handle((answers, refusal) -> {
                        if (connected.isCompletedExceptionally()) {
                            throw Futures.rethrow(Futures.cause(refusal));
                        }
                        Finding found = new Finding(
                                refusal == null ? judge(answers) : refused(Futures.cause(refusal)), clock.now());
                        last = found;
                        return found;
                    });
        }
        return asking;
    }

    private static Optional<String> refused(Throwable error) {
        if (RedisErrors.isPassing(error)) {
            throw new StoreUnavailableException("Redis was not available: " + RedisErrors.text(error), error);
        }
        return Optional.of("it does not show its settings, since it refuses INFO");
    }

    private Optional<String> judge(List<List<Command>> answers) {
        if (answers.isEmpty()) {
            throw new StoreUnavailableException("Redis did not answer in time", null);
        }
        List<String> infos =
                answers.stream().map(answer -> answer.get(0).text()).toList();
        if (infos.stream().anyMatch(info -> Replication.number(info, "connected_slaves") > 0)) {
            sawReplica.set(true);
        }
        return infos.stream().map(this::problemOf).flatMap(Optional::stream).findFirst();
    }

    private Optional<String> problemOf(String info) {
        String policy = Replication.field(info, "maxmemory_policy");
        if (!policy.equals("noeviction")
                && !Replication.field(info, "maxmemory").equals("0")) {
            return Optional.of(policy.isEmpty() ? "it does not show whether it evicts" : "it evicts keys by " + policy);
        }
        return sawReplica.get() || Replication.number(info, "aof_enabled") == 1
                ? Optional.empty()
                : Optional.of("it has neither appendonly nor a replica");
    }
}
