package io.github.distlock.internal.lock.redlock;

import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.lock.redis.LockServer;
import io.github.distlock.internal.lock.store.LockRequest;
import io.github.distlock.internal.lock.store.LockStore;
import io.github.distlock.internal.lock.store.Owner;
import io.github.distlock.lock.LockType;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** EXCLUSIVE locks that count once a majority of the servers has granted them. Nothing waits for a minority. */
public final class RedLockStore implements LockStore {

    private final List<LockServer> servers;
    private final Runnable disconnect;
    private final Duration attemptTimeout;
    private final Scheduler scheduler;

    /** @param disconnect closes the connections to the servers */
    public RedLockStore(List<LockServer> servers, Runnable disconnect, Duration attemptTimeout, Scheduler scheduler) {
        this.servers = servers;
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
        return new RedLockOwner(name, request, servers, attemptTimeout, scheduler);
    }

    @Override
    public CompletableFuture<Boolean> forceRelease(String name) {
        return Vote.brisk(
                        servers.stream()
                                .map(server -> server.forceRelease(name))
                                .toList(),
                        scheduler)
                .thenApply(outcome -> outcome != Vote.Outcome.NO);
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
