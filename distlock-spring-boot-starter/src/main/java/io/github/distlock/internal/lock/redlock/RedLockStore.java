package io.github.distlock.internal.lock.redlock;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.lock.Claim;
import io.github.distlock.internal.lock.LockRequest;
import io.github.distlock.internal.lock.LockStore;
import io.github.distlock.internal.lock.redis.LockScripts;
import io.github.distlock.internal.redis.Redis;
import io.github.distlock.lock.LockType;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.redisson.api.RedissonClient;

/** EXCLUSIVE locks that count once a majority of the servers has granted them. Nothing waits for a minority. */
public final class RedLockStore implements LockStore {

    private final List<RedissonClient> clients;
    private final List<Redis> connections;
    private final List<LockScripts> servers;
    private final Duration attemptTimeout;
    private final Scheduler scheduler;

    /** @param clients a lazy client for each server, which this store will close */
    public RedLockStore(List<RedissonClient> clients, Duration attemptTimeout, Scheduler scheduler) {
        this.clients = clients;
        this.connections =
                clients.stream().map(client -> new Redis(client, 0, scheduler)).toList();
        this.servers = connections.stream()
                .map(redis -> new LockScripts(redis, attemptTimeout, scheduler))
                .toList();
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
    public Claim claim(String name, LockRequest request) {
        return new RedLockClaim(name, request, servers, attemptTimeout, scheduler);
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
        connections.forEach(Redis::close);
        clients.forEach(client -> client.shutdown(0, 2, SECONDS));
    }
}
