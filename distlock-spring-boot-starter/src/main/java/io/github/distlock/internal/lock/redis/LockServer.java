package io.github.distlock.internal.lock.redis;

import io.github.distlock.OutcomeUnknownException;
import io.github.distlock.StoreUnavailableException;
import io.github.distlock.internal.Futures;
import io.github.distlock.internal.lock.store.LockRequest;
import io.github.distlock.internal.lock.store.Owner;
import io.github.distlock.internal.redis.Subscription;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The lock operations of one Redis deployment, each of them atomic. Those on one name reach it in the order in
 * which they were called. A call fails with {@link StoreUnavailableException} only if it did not run.
 */
public interface LockServer {

    /** A token is the server's number times this, which leaves room for the hand-offs of one grant. */
    int TOKENS_PER_GRANT = 1024;

    /**
     * The answer to an acquire.
     *
     * @param value the token's number if granted; else milliseconds until it is worth asking again, or -1
     * @param place the permit if granted; else the ticket in the queue
     * @param holder an owner that has the key, if it was refused and the server named one; else blank
     * @param repeated whether the request was sent before on a connection that has been given up
     */
    record Answer(boolean granted, long value, long place, String holder, boolean repeated) {}

    static Owner.Grant grant(long number, long permit, long validUntil) {
        return new Owner.Grant(number * TOKENS_PER_GRANT, TOKENS_PER_GRANT - 1, (int) permit, validUntil);
    }

    /** Whether a copy of the acquire that ended so may be held up on the way, and take the lock later. */
    static boolean mayArriveLate(@Nullable Answer answer, @Nullable Throwable failure) {
        return answer != null
                ? answer.repeated()
                : failure != null && Futures.cause(failure) instanceof OutcomeUnknownException;
    }

    /**
     * Tries once to take the lock. The request may be sent several times.
     *
     * @param ticket the owner's place in the queue, or 0
     * @param waits whether the owner will ask again, and so wants a place in the queue
     */
    CompletableFuture<Answer> acquire(
            String name, String owner, LockRequest request, long ticket, boolean waits, long deadline);

    /** Tells the queue that these FAIR or WRITE waiters are alive. Nobody waits for the answer. */
    void keepPlaces(String name, List<String> serials);

    /** Tells for each name whether its owner still has it. There may be several only if it {@link #hasAllKeysTogether}. */
    CompletableFuture<List<Boolean>> renew(List<String> names, List<String> owners, long lease);

    /** Fails if the server cannot tell in time, and then goes on trying in the background. */
    default CompletableFuture<Owner.Release> release(String name, String owner, LockRequest request, long keep) {
        // Sent once, since a repeat could not tell a lock that we lost from one that we released.
        return releaseOnce(name, owner, request, keep).whenComplete((how, failure) -> {
            if (failure != null) {
                releaseInTheEnd(name, owner, keep, false);
            }
        });
    }

    CompletableFuture<Owner.Release> releaseOnce(String name, String owner, LockRequest request, long keep);

    /**
     * Repeats a release in the background until it is answered, and the replicas have it.
     *
     * @param queued whether the owner may also have a place in the queue
     */
    void releaseInTheEnd(String name, String owner, long keep, boolean queued);

    /** Follows an owner's last call if an acquire {@link #mayArriveLate}. It releases again, several times in the next minute. */
    void releaseLateArrivals(String name, String owner, long keep);

    CompletableFuture<List<String>> holders(String name);

    /** Takes the name from this owner, or with null from whoever has it. */
    CompletableFuture<Boolean> forceRelease(String name, @Nullable String owner);

    /** Makes later tokens higher than this number, and tells whether the owner has the lock. */
    CompletableFuture<Boolean> raiseCounter(String name, String owner, long number, long deadline);

    /** Fails unless each master runs a script. */
    CompletableFuture<?> ping();

    /** The announcements of the name's releases. */
    Subscription releases(String name, Runnable listener);

    /** Empty unless this instance listens for the name's releases. Completes with the second one from now. */
    Optional<CompletableFuture<Void>> secondRelease(String name);

    boolean hasAllKeysTogether();

    /** See {@link io.github.distlock.internal.lock.store.LockStore#steadySince}. */
    default long steadySince() {
        return Long.MIN_VALUE;
    }
}
