package io.github.distlock.simulation;

import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.lock.redis.LockServer;
import io.github.distlock.internal.lock.store.LockRequest;
import io.github.distlock.internal.lock.store.Owner;
import io.github.distlock.internal.redis.Subscription;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;

/** One instance's client of a {@link MemoryRedis}. It stands in for the scripts, below the real stores. */
final class MemoryServer implements LockServer {

    private final MemoryRedis redis;
    private final Link link;
    private final LongSupplier deadline;
    private final Map<String, Long> confirmed = new ConcurrentHashMap<>();
    private final Scheduler clock;

    MemoryServer(MemoryRedis redis, Link link, Duration attemptTimeout, Scheduler clock) {
        this.redis = redis;
        this.link = link;
        this.clock = clock;
        this.deadline = () -> clock.now() + attemptTimeout.toNanos();
    }

    /** Whether the server has said, at this instant or later, that this instance has the lock. */
    boolean hasConfirmed(String name, long since) {
        return confirmed.getOrDefault(name, -1L) >= since;
    }

    @Override
    public CompletableFuture<Answer> acquire(
            String name, String owner, LockRequest request, long ticket, boolean waits, long deadline) {
        return link.call(() -> redis.acquire(name, owner, request, ticket, waits), true, deadline);
    }

    @Override
    public void keepPlaces(String name, List<String> serials) {
        link.call(() -> redis.keepPlaces(name, serials), true, deadline.getAsLong());
    }

    @Override
    public CompletableFuture<List<Boolean>> renew(List<String> names, List<String> ids, long lease) {
        return link.call(
                () -> IntStream.range(0, names.size())
                        .mapToObj(i -> renew(names.get(i), ids.get(i), lease))
                        .toList(),
                true,
                deadline.getAsLong());
    }

    @Override
    public CompletableFuture<Owner.Release> releaseOnce(String name, String owner, LockRequest request, long keep) {
        return link.call(() -> redis.release(name, owner, keep, false), false, deadline.getAsLong());
    }

    @Override
    public void releaseInTheEnd(String name, String owner, long keep, boolean queued) {
        link.call(() -> redis.release(name, owner, keep, queued), true, Long.MAX_VALUE);
    }

    /** A simulated link keeps its order, so nothing arrives after this. */
    @Override
    public void releaseLateArrivals(String name, String owner, long keep) {
        releaseInTheEnd(name, owner, keep, false);
    }

    @Override
    public CompletableFuture<List<String>> holders(String name) {
        return link.call(() -> redis.owners(name), true, deadline.getAsLong());
    }

    @Override
    public CompletableFuture<Boolean> forceRelease(String name, String owner) {
        return link.call(() -> redis.forceRelease(name, owner), false, deadline.getAsLong());
    }

    @Override
    public CompletableFuture<Boolean> raiseCounter(String name, String owner, long number, long deadline) {
        return link.call(() -> redis.raiseCounter(name, owner, number), true, deadline);
    }

    @Override
    public CompletableFuture<?> ping() {
        return link.call(() -> true, true, deadline.getAsLong());
    }

    @Override
    public Subscription releases(String name, Runnable listener) {
        Runnable tell = () -> link.announce(listener);
        return new Subscription() {

            private boolean live;

            @Override
            public void refresh() {
                if (!live) {
                    live = true;
                    redis.listen(name, tell, true);
                    link.announce(listener);
                }
            }

            @Override
            public void cancel() {
                live = false;
                redis.listen(name, tell, false);
            }
        };
    }

    /** Its subscriptions do not linger, so an instance that has just released is not listening. */
    @Override
    public Optional<CompletableFuture<Void>> secondRelease(String name) {
        return Optional.empty();
    }

    @Override
    public boolean hasAllKeysTogether() {
        return true;
    }

    private boolean renew(String name, String owner, long lease) {
        boolean held = redis.renew(name, owner, lease);
        if (held) {
            confirmed.put(name, clock.now());
        }
        return held;
    }
}
