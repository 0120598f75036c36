package io.github.distlock.internal.lock.redis;

import io.github.distlock.internal.Futures;
import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.lock.Claim;
import io.github.distlock.internal.lock.LockRequest;
import io.github.distlock.internal.redis.Redis;
import io.github.distlock.internal.redis.Reply;
import io.github.distlock.internal.redis.Script;
import io.github.distlock.internal.redis.Slots;
import io.github.distlock.internal.redis.Subscriptions;
import io.github.distlock.lock.LockType;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;

/** The lock scripts on one Redis deployment, and the names of the keys that they use. */
public final class LockScripts {

    /** A token is the server's number times this, which leaves room for the hand-offs of one grant. */
    public static final int TOKENS_PER_GRANT = 1024;

    private static final Script ACQUIRE = script("acquire");
    private static final Script ACQUIRE_PERMIT = script("acquire-permit");
    private static final Script ACQUIRE_IN_TURN = script("acquire-in-turn");
    private static final Script RENEW = script("renew");
    private static final Script RELEASE = script("release");
    private static final Script FORCE_RELEASE = script("force-release");
    private static final Script RAISE_COUNTER = script("raise-counter");
    private static final Script EVICTION_POLICY = script("eviction-policy");

    private static final long QUEUE_PATIENCE_MILLIS = 3000;
    /** A frozen server grants a lock whenever it thaws, so the release that undoes it has to outlast any lease. */
    private static final long CLEAN_UP_TIME = Duration.ofHours(1).toNanos();

    private final Redis redis;
    private final Scheduler scheduler;
    private final long attemptTimeout;
    private final String instance = UUID.randomUUID().toString();
    private final AtomicLong owners = new AtomicLong();

    /**
     * What an acquire script said.
     *
     * @param value the token's number if granted; else milliseconds until the lock may be free, or -1
     * @param place the permit if granted; else the ticket in the queue
     */
    public record Answer(boolean granted, long value, long place) {}

    public LockScripts(Redis redis, Duration attemptTimeout, Scheduler scheduler) {
        this.redis = redis;
        this.scheduler = scheduler;
        this.attemptTimeout = attemptTimeout.toNanos();
    }

    public String newOwner() {
        return instance + ":" + owners.incrementAndGet();
    }

    public CompletableFuture<Answer> acquire(
            String name, String owner, LockRequest request, long ticket, boolean waits, long deadline) {
        long lease = millis(request.firstLease());
        CompletableFuture<Reply> reply;
        if (request.permits() > 1) {
            reply = redis.repeatable(ACQUIRE_PERMIT, List.of(name), List.of(owner, lease, request.permits()), deadline);
        } else if (request.type() == LockType.EXCLUSIVE) {
            reply = redis.repeatable(ACQUIRE, List.of(name, counter(name)), List.of(owner, lease), deadline);
        } else {
            List<?> args = List.of(
                    owner, lease, request.shared() ? "read" : "write", ticket, waits ? QUEUE_PATIENCE_MILLIS : 0);
            reply = redis.repeatable(ACQUIRE_IN_TURN, List.of(name, counter(name), queue(name)), args, deadline);
        }
        return reply.thenApply(answer -> new Answer(answer.number(0) == 1, answer.number(1), answer.number(2)));
    }

    /** 1 or 0 for each name. On a cluster the names must share a slot. */
    public CompletableFuture<Reply> renew(List<String> names, List<String> owners, long lease) {
        List<Object> args = new ArrayList<>(owners);
        args.add(millis(lease));
        return redis.repeatable(RENEW, names, args, deadline());
    }

    /** Fails if the server cannot tell in time, and then goes on trying in the background. */
    public CompletableFuture<Claim.Release> release(String name, String owner, long keep) {
        List<?> args = releaseArgs(name, owner, keep);
        // Sent once, since a repeat could not tell a lock that we lost from one that we released.
        return redis.once(RELEASE, List.of(name), args, deadline()).handle((reply, failure) -> {
            if (failure != null) {
                redis.repeatable(RELEASE, List.of(name), args, scheduler.now() + CLEAN_UP_TIME);
                throw Futures.rethrow(failure);
            }
            if (reply.number(0) == 0) {
                return Claim.Release.NOT_HELD;
            }
            // A lone listener may be this instance's own lingering subscription.
            long told = reply.number(1);
            boolean others = told > 1 || (told == 1 && secondRelease(name).isEmpty());
            return others ? Claim.Release.AWAITED : Claim.Release.DONE;
        });
    }

    /** Removes, in the background, whatever an acquire that has ended may have left. */
    public void cleanUp(String name, String owner, boolean queued) {
        redis.repeatable(
                RELEASE,
                queued ? List.of(name, queue(name)) : List.of(name),
                releaseArgs(name, owner, 0),
                scheduler.now() + CLEAN_UP_TIME);
    }

    public CompletableFuture<Boolean> forceRelease(String name) {
        return redis.once(FORCE_RELEASE, List.of(name), List.of(channel(name), redis.isCluster()), deadline())
                .thenApply(reply -> reply.number(0) == 1);
    }

    public CompletableFuture<Boolean> raiseCounter(String name, String owner, long number, long deadline) {
        return redis.repeatable(RAISE_COUNTER, List.of(name, counter(name)), List.of(owner, number), deadline)
                .thenApply(reply -> reply.number(0) == 1);
    }

    /** The policy of each master, or blank where it cannot evict or does not tell. */
    public CompletableFuture<List<String>> evictionPolicies() {
        return Futures.all(redis.slotsByMaster().stream()
                .map(slots -> redis.repeatable(
                                EVICTION_POLICY,
                                List.of("distlock:token:" + Slots.tag(slots.get(0))),
                                List.of(),
                                deadline())
                        .thenApply(reply -> reply.text(0)))
                .toList());
    }

    public Subscriptions.Subscription releases(String name, Runnable listener) {
        return redis.subscriptions().of(name, channel(name), listener);
    }

    /** Empty unless this instance listens for the name's releases. */
    Optional<CompletableFuture<Void>> secondRelease(String name) {
        return redis.subscriptions().secondMessage(name, channel(name));
    }

    boolean isCluster() {
        return redis.isCluster();
    }

    private List<?> releaseArgs(String name, String owner, long keep) {
        return List.of(owner, millis(keep), channel(name), redis.isCluster());
    }

    private long deadline() {
        return scheduler.now() + attemptTimeout;
    }

    private String counter(String name) {
        return "distlock:token" + redis.tagFor(name);
    }

    private String queue(String name) {
        return "distlock:queue" + redis.tagFor(name) + ":" + name;
    }

    /** The channel on which Redisson's RLock announces and awaits a release. */
    private static String channel(String name) {
        return "redisson_lock__channel:" + (name.contains("{") ? name : "{" + name + "}");
    }

    /** Rounds up, so that the server keeps a lock at least as long as we count on it. */
    private static long millis(long nanos) {
        return (nanos + 999_999) / 1_000_000;
    }

    private static Script script(String name) {
        return Script.loadReplicated("lock/common", "lock/" + name);
    }
}
