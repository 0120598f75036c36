package io.github.distlock.internal.lock.redlock;

import io.github.distlock.internal.Futures;
import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.lock.redis.LockServer;
import io.github.distlock.internal.lock.store.LockRequest;
import io.github.distlock.internal.lock.store.LockStore;
import io.github.distlock.internal.lock.store.Owner;
import io.github.distlock.internal.lock.store.OwnerIds;
import io.github.distlock.lock.LockType;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** EXCLUSIVE locks that count once a majority of the servers has granted them. No lock waits for a minority. */
public final class RedLockStore implements LockStore {

    private final List<LockServer> servers;
    private final OwnerIds ids;
    private final Runnable disconnect;
    private final Duration attemptTimeout;
    private final Scheduler scheduler;

    /** @param disconnect closes the connections to the servers */
    public RedLockStore(
            List<LockServer> servers, OwnerIds ids, Runnable disconnect, Duration attemptTimeout, Scheduler scheduler) {
        this.servers = servers;
        this.ids = ids;
        this.disconnect = disconnect;
        this.attemptTimeout = attemptTimeout;
        this.scheduler = scheduler;
    }

    @Override
    public Optional<String> unsupported(LockRequest request) {
        if (request.type() != LockType.EXCLUSIVE) {
            return Optional.of("type " + request.type());
        }
        return request.permits() > 1 ? Optional.of("permits") : Optional.empty();
    }

    @Override
    public Owner newOwner(String name, LockRequest request) {
        return new RedLockOwner(name, request, servers, ids, attemptTimeout, scheduler);
    }

    /** It waits for every server. One that is silent may be part of a holder's majority, so it counts for any owner. */
    @Override
    public CompletableFuture<List<String>> holders(String name) {
        List<CompletableFuture<List<String>>> answers =
                servers.stream().map(server -> server.holders(name)).toList();
        return Futures.all(answers)
                .handle((all, failure) -> answers.stream()
                        .map(answer -> answer.thenApply(owners -> true))
                        .toList())
                .thenCompose(Vote::patient)
                .thenApply(majorityAnswered -> Vote.results(answers)
                        .flatMap(List::stream)
                        .distinct()
                        .filter(owner -> Vote.results(answers)
                                        .filter(owners -> !owners.contains(owner))
                                        .count()
                                < servers.size() - servers.size() / 2)
                        .toList());
    }

    @Override
    public CompletableFuture<Boolean> forceRelease(String name, @Nullable String owner) {
        return Vote.brisk(
                        servers.stream()
                                .map(server -> server.forceRelease(name, owner))
                                .toList(),
                        scheduler)
                .thenApply(outcome -> outcome != Vote.Result.NO);
    }

    @Override
    public CompletableFuture<?> ping() {
        return Vote.patient(servers.stream()
                .map(server -> server.evictionPolicies().thenApply(answered -> true))
                .toList());
    }

    @Override
    public void close() {
        disconnect.run();
    }
}
