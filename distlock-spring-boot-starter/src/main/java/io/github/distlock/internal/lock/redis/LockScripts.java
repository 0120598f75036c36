package io.github.distlock.internal.lock.redis;

import io.github.distlock.internal.Futures;
import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.Timer;
import io.github.distlock.internal.lock.store.LockRequest;
import io.github.distlock.internal.lock.store.Owner;
import io.github.distlock.internal.redis.Durability;
import io.github.distlock.internal.redis.Layout;
import io.github.distlock.internal.redis.Redis;
import io.github.distlock.internal.redis.Reply;
import io.github.distlock.internal.redis.Script;
import io.github.distlock.internal.redis.Slots;
import io.github.distlock.internal.redis.Subscription;
import io.github.distlock.lock.LockType;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Runs each lock operation as a Lua script, and names the keys that the scripts use. */
public record LockScripts(Redis redis, Duration attemptTimeout, Scheduler scheduler) implements LockServer {
    private static final Script ACQUIRE = batched("acquire", Durability.GRANT);
    private static final Script ACQUIRE_PERMIT = batched("acquire-permit", Durability.GRANT);
    private static final Script ACQUIRE_QUEUED = batched("acquire-queued", Durability.GRANT);
    private static final Script KEEP_PLACES = script("keep-places", Durability.NONE);
    private static final Script RENEW = script("renew", Durability.GRANT);
    private static final Script ASK = RENEW.with(Durability.NONE);
    private static final Script RELEASE = batched("release", Durability.FOLLOW_UP);
    private static final Script RELEASE_ONCE = RELEASE.with(Durability.OPTIONAL);
    private static final Script RELEASE_SOLE = Script.batched("lock/common", "lock/release-sole")
            .with(Durability.OPTIONAL)
            .inOrder();
    private static final Script HOLDERS = script("holders", Durability.NONE);
    private static final Script FORCE_RELEASE = script("force-release", Durability.WRITE);
    private static final Script RAISE_COUNTER = script("raise-counter", Durability.NONE);
    private static final Script PING = Script.of("ping", "return 1").inOrder();
    private static final int PINGS_FOR_SHARDS = 64;
    private static final String KEPT = ":kept";
    private static final long QUEUE_PATIENCE_MILLIS = 3000;
    /** How soon a waiter asks again where no release can be announced to it. */
    private static final long UNANNOUNCED_POLL_MILLIS = 25;

    /** A frozen server grants a lock whenever it thaws, so the release that undoes it has to outlast any lease. */
    private static final long CLEAN_UP_TIME = Duration.ofHours(1).toNanos();

    private static final List<Duration> LATE_RELEASES =
            List.of(Duration.ofSeconds(1), Duration.ofSeconds(10), Duration.ofSeconds(60));

    @Override
    public CompletableFuture<Answer> acquire(
            String name, String owner, LockRequest request, long ticket, boolean waits, long deadline) {
        long lease = millis(request.firstLease());
        return redis.withTraits(deadline, traits -> {
                    if (request.permits() > 1) {
                        return redis.repeatable(
                                ACQUIRE_PERMIT, List.of(name), List.of(owner, lease, request.permits()), deadline);
                    } else if (request.type() == LockType.EXCLUSIVE) {
                        return redis.repeatable(ACQUIRE, List.of(name, counter(name)), List.of(owner, lease), deadline);
                    }
                    List<?> args = List.of(
                            owner,
                            lease,
                            request.shared() ? "read" : "write",
                            ticket,
                            waits ? QUEUE_PATIENCE_MILLIS : 0);
                    return redis.repeatable(ACQUIRE_QUEUED, List.of(name, counter(name), queue(name)), args, deadline);
                })
                .thenApply(this::answerOf);
    }

    @Override
    public void keepPlaces(String name, List<String> serials) {
        List<Object> args = new ArrayList<>(serials);
        args.add(QUEUE_PATIENCE_MILLIS);
        redis.repeatable(KEEP_PLACES, List.of(name, queue(name)), args, deadline());
    }

    @Override
    public CompletableFuture<List<Boolean>> renew(List<String> names, List<String> owners, long lease) {
        List<Object> args = new ArrayList<>(owners);
        args.add(millis(lease));
        return redis.repeatable(lease == 0 ? ASK : RENEW, names, args, deadline())
                .thenApply(reply -> IntStream.range(0, names.size())
                        .mapToObj(i -> reply.number(i) == 1)
                        .toList());
    }

    @Override
    public CompletableFuture<Owner.Release> releaseOnce(String name, String owner, LockRequest request, long keep) {
        boolean sole = keep == 0 && request.type() == LockType.EXCLUSIVE && request.permits() == 1;
        return redis.once(sole ? RELEASE_SOLE : RELEASE_ONCE, List.of(name), releaseArgs(name, owner, keep), deadline())
                .thenApply(reply -> {
                    if (!reply.confirmed()) {
                        releaseInTheEnd(name, owner, keep, false);
                    }
                    if (reply.number(0) == 0) {
                        return Owner.Release.NOT_HELD;
                    }
                    // A lone listener may be this instance's own lingering subscription. Those who only poll are not
                    // seen.
                    long told = reply.number(1);
                    boolean others = told > 1
                            || !redis.announces()
                            || (told == 1 && secondRelease(name).isEmpty());
                    return others ? Owner.Release.AWAITED : Owner.Release.DONE;
                });
    }

    @Override
    public void releaseInTheEnd(String name, String owner, long keep, boolean queued) {
        cleanUp(name, owner, keep, queued);
    }

    @Override
    public void releaseLateArrivals(String name, String owner, long keep) {
        // The first one shows that the server can be reached again, and that what is to be kept has been.
        cleanUp(name, owner, keep, false)
                .thenRun(() -> LATE_RELEASES.forEach(
                        delay -> scheduler.after(Timer.RETRY, delay.toNanos(), () -> cleanUp(name, owner, 0, false))));
    }

    @Override
    public CompletableFuture<List<String>> holders(String name) {
        return redis.repeatable(HOLDERS, List.of(name), List.of(), deadline())
                .thenApply(reply -> reply.texts().stream()
                        .map(LockScripts::ownerOf)
                        .distinct()
                        .toList());
    }

    @Override
    public CompletableFuture<Boolean> forceRelease(String name, @Nullable String owner) {
        List<?> args = owner == null
                ? List.of(channel(name), redis.isCluster())
                : List.of(channel(name), redis.isCluster(), owner);
        return redis.once(FORCE_RELEASE, List.of(name), args, deadline()).thenApply(reply -> reply.number(0) == 1);
    }

    @Override
    public CompletableFuture<Boolean> raiseCounter(String name, String owner, long number, long deadline) {
        return redis.repeatable(RAISE_COUNTER, List.of(name, counter(name)), List.of(owner, number), deadline)
                .thenApply(reply -> reply.number(0) == 1);
    }

    @Override
    public CompletableFuture<?> ping() {
        IntStream slots = redis.hidesShards()
                ? IntStream.range(0, PINGS_FOR_SHARDS).map(part -> part * (Slots.COUNT / PINGS_FOR_SHARDS))
                : redis.slotsByMaster(IntStream.range(0, Slots.COUNT)).stream().mapToInt(own -> own.get(0));
        return Futures.all(slots.mapToObj(slot -> redis.repeatable(
                                PING,
                                List.of(redis.namespace().of("distlock:token:" + Slots.tag(slot))),
                                List.of(),
                                deadline())
                        .exceptionally(failure -> {
                            throw redis.asOutage(slot, Futures.cause(failure));
                        }))
                .toList());
    }

    @Override
    public Subscription releases(String name, Runnable listener) {
        return redis.announces() ? redis.subscription(name, channel(name), listener) : Subscription.NONE;
    }

    @Override
    public Optional<CompletableFuture<Void>> secondRelease(String name) {
        return redis.secondMessage(name, channel(name));
    }

    @Override
    public boolean hasAllKeysTogether() {
        return redis.layout() == Layout.WHOLE;
    }

    @Override
    public long steadySince() {
        return redis.steadySince();
    }

    private Answer answerOf(Reply reply) {
        boolean granted = reply.number(0) == 1;
        return new Answer(
                granted,
                granted || redis.announces() ? reply.number(1) : UNANNOUNCED_POLL_MILLIS,
                reply.size() > 2 ? reply.number(2) : 0,
                reply.size() > 3 ? ownerOf(reply.text(3)) : "",
                reply.repeated());
    }

    private CompletableFuture<Reply> cleanUp(String name, String owner, long keep, boolean queued) {
        List<String> keys = queued ? List.of(name, queue(name)) : List.of(name);
        return redis.repeatable(RELEASE, keys, releaseArgs(name, owner, keep), scheduler.now() + CLEAN_UP_TIME);
    }

    private List<?> releaseArgs(String name, String owner, long keep) {
        return List.of(owner, millis(keep), channel(name), redis.isCluster());
    }

    private long deadline() {
        return scheduler.now() + attemptTimeout.toNanos();
    }

    private String counter(String name) {
        return redis.namespace().of("distlock:token" + redis.layout().tagFor(name));
    }

    private String queue(String name) {
        return redis.namespace().of("distlock:queue" + redis.layout().tagFor(name) + ":" + name);
    }

    /** During a minimum hold the owner's field has a suffix. */
    private static String ownerOf(String field) {
        return field.endsWith(KEPT) ? field.substring(0, field.length() - KEPT.length()) : field;
    }

    /** The channel on which Redisson's RLock announces and awaits a release. */
    private static String channel(String name) {
        return "redisson_lock__channel:" + (name.contains("{") ? name : "{" + name + "}");
    }

    /** Rounds up, so that the server keeps a lock at least as long as we count on it. */
    private static long millis(long nanos) {
        return (nanos + 999_999) / 1_000_000;
    }

    private static Script script(String name, Durability durability) {
        return Script.load("lock/common", "lock/shares", "lock/" + name)
                .with(durability)
                .inOrder();
    }

    private static Script batched(String name, Durability durability) {
        return Script.batched("lock/common", "lock/shares", "lock/permit-index", "lock/" + name)
                .with(durability)
                .inOrder();
    }
}
