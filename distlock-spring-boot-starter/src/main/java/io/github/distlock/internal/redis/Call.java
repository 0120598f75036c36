package io.github.distlock.internal.redis;

import static java.util.Objects.requireNonNull;

import io.github.distlock.DistlockException;
import io.github.distlock.OutcomeUnknownException;
import io.github.distlock.StoreUnavailableException;
import io.github.distlock.internal.redisson.RedisErrors;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * One script call on its way. At any time one thread owns it: the router, or the connection that has it.
 *
 * <p>Invariant: a call that may have run is sent again only if it is repeatable, and never ends in {@link
 * StoreUnavailableException}.
 */
final class Call {
    private final CompletableFuture<Reply> result = new CompletableFuture<>();
    private final Payload payload;
    private final int thread = Thread.currentThread().hashCode();
    private boolean withText;
    private boolean asking;
    private int retries;
    private boolean alone;
    private boolean follows;
    private Runnable onLeaving = () -> {};
    private @Nullable Batch batch;
    private int place;
    private long offset;
    private volatile boolean mayHaveRun;
    private volatile boolean unanswered;
    private volatile @Nullable Throwable lastFailure;

    /** What is to be sent, and where. */
    record Payload(Script script, int slot, List<String> keys, List<?> args, long deadline, boolean repeatable) {}

    Call(Payload payload) {
        this.payload = payload;
    }

    Payload payload() {
        return payload;
    }

    CompletableFuture<Reply> result() {
        return result;
    }

    Durability durability() {
        return payload.script().durability();
    }

    boolean isOverdue(long now) {
        return now >= payload.deadline();
    }

    boolean hasText() {
        return withText;
    }

    boolean isAsking() {
        return asking;
    }

    /** Whether it may move up to share a script with others. */
    boolean canShare() {
        return payload.script().isBatched() && !alone && !follows;
    }

    /** Says whether an earlier call on its key is still on its connection. */
    void setFollows(boolean follows) {
        this.follows = follows;
    }

    /** The step runs once, when this try no longer occupies its connection. */
    void onLeaving(Runnable step) {
        onLeaving = step;
    }

    void leave() {
        Runnable step = onLeaving;
        onLeaving = () -> {};
        step.run();
    }

    boolean hasEnded() {
        return result.isDone();
    }

    /** A number for the thread that made it. */
    int thread() {
        return thread;
    }

    @Nullable
    Throwable lastFailure() {
        return lastFailure;
    }

    /** Begins the next try. */
    void joinBatch(Batch batch, int place) {
        this.batch = batch;
        this.place = place;
        this.offset = Long.MAX_VALUE;
    }

    /** The server's error, if that was its answer to this try. */
    @Nullable
    Throwable error() {
        return requireNonNull(batch).error(place);
    }

    /** Whether this try has got an error, but may have run or may yet. */
    boolean isInDoubt() {
        return requireNonNull(batch).isInDoubt();
    }

    /** Tells whether this try's error may be another call's. If so, its next tries share no script. */
    boolean leaveRefusedBatch() {
        boolean refused = requireNonNull(batch).wasRefusedAsAWhole();
        alone |= refused;
        return refused;
    }

    /** An offset of the master's replication stream that lies behind this try. The highest number until one is known. */
    long offset() {
        return offset;
    }

    /** Notes that this try has run, and that its answer has to wait for the replicas. */
    void awaitReplicas(long written, Throwable reason) {
        offset = Math.min(offset, written);
        lastFailure = reason;
        mayHaveRun = true;
    }

    /** Has the script's text go along from now on, for a server that does not have it. False if it already does. */
    boolean addText() {
        boolean added = !withText;
        withText = true;
        return added;
    }

    /** Says whether it goes next to a server that is importing its slot. */
    void setAsking(boolean asking) {
        this.asking = asking;
        alone |= asking;
    }

    /** Gives the number of retries before this one. */
    int countRetry() {
        return retries++;
    }

    void markMayHaveRun() {
        mayHaveRun = true;
    }

    /** Notes that this try will get no answer from the server, though it may still arrive there. */
    void markUnanswered() {
        mayHaveRun = true;
        unanswered = true;
    }

    /** Notes why the last try failed, and tells whether there may be another. */
    boolean failed(Throwable reason, long now) {
        lastFailure = reason;
        return !isOverdue(now) && (payload.repeatable() || !mayHaveRun);
    }

    void answer(boolean confirmed) {
        leave();
        result.complete(new Reply(requireNonNull(batch).values(place), confirmed, unanswered));
    }

    /** Ends the call with an error that trying again would not cure. */
    void refuse(Throwable error) {
        leave();
        if (mayHaveRun) {
            giveUp(error);
        } else {
            result.completeExceptionally(new DistlockException(
                    "Redis refused " + payload.script() + ": " + RedisErrors.text(error),
                    RedisErrors.of(RedisErrors.text(error))));
        }
    }

    /** Ends the call with what is known of it. */
    void giveUp(@Nullable Throwable cause) {
        String reason = cause == null ? "" : ": " + explain(cause);
        String unknown = "Redis did not confirm " + payload.script() + ", which may have run" + reason;
        String unavailable = "Redis was not available for " + payload.script() + reason;
        result.completeExceptionally(
                mayHaveRun
                        ? new OutcomeUnknownException(unknown, cause)
                        : new StoreUnavailableException(unavailable, cause));
    }

    /** As {@link #giveUp(Throwable)}, for the reason of its last failure. */
    void giveUp() {
        giveUp(lastFailure);
    }

    private String explain(Throwable cause) {
        return RedisErrors.isSlotMoving(cause)
                ? "its slot " + payload.slot()
                        + " is being moved. If no resharding is under way, finish that with redis-cli --cluster fix"
                : RedisErrors.text(cause);
    }
}
