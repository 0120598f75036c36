package io.github.distlock.internal.lock.redis;

import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.lock.Claim;
import io.github.distlock.internal.lock.LockRequest;
import io.github.distlock.internal.lock.LockStore;
import io.github.distlock.internal.redis.Redis;
import io.github.distlock.internal.redis.Reply;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/** Locks of every type on one Redis deployment. Grants and renewals count once the replicas have them. */
public final class RedisLockStore implements LockStore {

    private static final Log log = LogFactory.getLog(RedisLockStore.class);
    private static final int RENEWALS_PER_SCRIPT = 200;

    private final LockScripts scripts;
    private final Tickets tickets = new Tickets();
    private final Duration attemptTimeout;
    private final Scheduler scheduler;

    public RedisLockStore(Redis redis, Duration attemptTimeout, Scheduler scheduler) {
        this.scripts = new LockScripts(redis, attemptTimeout, scheduler);
        this.attemptTimeout = attemptTimeout;
        this.scheduler = scheduler;
    }

    /** Also opens the connections, so that the first lock does not pay for that. Never fails. */
    public CompletableFuture<?> warnOfEviction() {
        return scripts.evictionPolicies()
                .thenAccept(
                        policies -> policies.stream()
                                .filter(policy -> !policy.isEmpty() && !policy.equals("noeviction"))
                                .findAny()
                                .ifPresent(
                                        policy -> log.warn(
                                                "Redis has maxmemory-policy " + policy
                                                        + ", so under memory pressure it can drop held locks, receipts and orders. Use noeviction.")))
                .exceptionally(unknown -> null);
    }

    @Override
    public Optional<String> unsupported(LockRequest request) {
        return Optional.empty();
    }

    @Override
    public Claim claim(String name, LockRequest request) {
        return new RedisClaim(name, request, scripts, tickets, attemptTimeout, scheduler);
    }

    @Override
    public List<CompletableFuture<OptionalLong>> renewAll(List<Claim> claims, long lease) {
        // On a cluster they travel in one pipeline but as separate scripts: one with several keys stalls while its
        // slot moves.
        int size = scripts.isCluster() ? 1 : RENEWALS_PER_SCRIPT;
        List<RedisClaim> own = claims.stream().map(RedisClaim.class::cast).toList();
        List<CompletableFuture<OptionalLong>> answers = new ArrayList<>(own.size());
        for (int from = 0; from < own.size(); from += size) {
            answers.addAll(renewTogether(
                    scripts, own.subList(from, Math.min(own.size(), from + size)), lease, scheduler.now()));
        }
        return answers;
    }

    @Override
    public CompletableFuture<Boolean> forceRelease(String name) {
        return scripts.forceRelease(name);
    }

    @Override
    public CompletableFuture<?> ping() {
        return scripts.evictionPolicies();
    }

    static List<CompletableFuture<OptionalLong>> renewTogether(
            LockScripts scripts, List<RedisClaim> claims, long lease, long askedAt) {
        CompletableFuture<Reply> reply = scripts.renew(
                claims.stream().map(claim -> claim.name).toList(),
                claims.stream().map(claim -> claim.owner).toList(),
                lease);
        return IntStream.range(0, claims.size())
                .mapToObj(i -> reply.thenApply(
                        held -> held.number(i) == 1 ? OptionalLong.of(askedAt + lease) : OptionalLong.empty()))
                .toList();
    }
}
