package io.github.distlock.internal.idempotency;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.github.distlock.idempotency.IdempotencyOptions;
import io.github.distlock.internal.Futures;
import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.idempotency.result.StoredResult;
import io.github.distlock.internal.redis.Durability;
import io.github.distlock.internal.redis.Redis;
import io.github.distlock.internal.redis.Reply;
import io.github.distlock.internal.redis.Retention;
import io.github.distlock.internal.redis.Script;
import io.github.distlock.lock.LockLostException;
import java.net.URLEncoder;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;

/**
 * The stored state of each key, as docs/reference/storage.md lays it out.
 *
 * @param acceptsLoss whether a record may live in a Redis alone that can forget it
 */
public record RedisRecords(Redis redis, Duration timeout, boolean acceptsLoss, Scheduler scheduler) {
    private static final Script READ = script("read").with(Durability.WRITE);
    private static final Script WRITE =
            script("write").with(Durability.FOLLOW_UP).inOrder();
    private static final Script WRITE_ONLY_COPY = WRITE.with(Durability.KEPT);
    private static final Script PROLONG = Script.load("idempotency/prolong");
    private static final Script FORGET = script("forget").with(Durability.WRITE);

    /** What a record says. NONE is no record, and DONE_WITHOUT_RESULT one with no JSON. */
    enum State {
        NONE,
        RUNNING,
        /** Still running, but some of its work may have committed. It stays so if its instance dies. */
        COMMITTING,
        DONE,
        DONE_WITHOUT_RESULT,
        DAMAGED
    }

    /** @param digest empty in a record of format 1 */
    record Entry(State state, String token, String format1Digest, String digest, StoredResult result) {
        static final Entry NONE = new Entry(State.NONE, "", "", "", StoredResult.NOT_KEPT);

        /** A damaged record may have been a completed one, so it counts as one. */
        boolean isCompleted() {
            return state != State.NONE && !isRunning();
        }

        boolean isRunning() {
            return state == State.RUNNING || state == State.COMMITTING;
        }
    }

    /** Without the namespace. */
    static String keyOf(IdempotencyOptions options) {
        return "distlock:idempotent:" + URLEncoder.encode(options.getName(), UTF_8) + ":" + options.getKey();
    }

    CompletableFuture<Entry> read(String key) {
        return send(READ, key, List.of());
    }

    /**
     * Gives the entry of another attempt that has completed the key, may have, or has overtaken this one, or else NONE.
     *
     * @param onlyCopy whether no database stands behind the record, so that a Redis that may forget is refused
     */
    Entry claim(Request request, long token, boolean onlyCopy) {
        boolean mustRemember = onlyCopy && !acceptsLoss;
        if (mustRemember) {
            Futures.await(redis.retention().problem(deadline())).ifPresent(reason -> {
                throw Retention.refusal("The record of " + request, reason);
            });
        }
        return Futures.awaitRetryable(
                write(mustRemember ? WRITE_ONLY_COPY : WRITE, request, token, State.RUNNING, StoredResult.NOT_KEPT));
    }

    /** It fails as a commit check does, if Redis does not answer or another attempt has taken the record over. */
    CompletableFuture<?> announceCommit(Request request, long token) {
        return write(WRITE, request, token, State.COMMITTING, StoredResult.NOT_KEPT)
                .handle((other, failure) -> {
                    if (failure != null || other.state() != State.NONE) {
                        throw new LockLostException(
                                "The key of " + request + (failure == null ? " was lost" : " could not be confirmed")
                                        + ", so the transaction is rolled back",
                                failure == null ? null : Futures.cause(failure));
                    }
                    return true;
                });
    }

    CompletableFuture<?> complete(Request request, long token, StoredResult result) {
        return write(WRITE, request, token, result.json() == null ? State.DONE_WITHOUT_RESULT : State.DONE, result);
    }

    CompletableFuture<?> dropClaim(Request request, long token) {
        return write(WRITE, request, token, State.NONE, StoredResult.NOT_KEPT);
    }

    /** Starts the record's life again. */
    CompletableFuture<?> prolong(Request request) {
        return send(
                PROLONG, request.record(), List.of(request.options().getTtl().toMillis()));
    }

    CompletableFuture<?> forget(String key, Entry entry) {
        return send(FORGET, key, List.of(entry.token()));
    }

    private CompletableFuture<Entry> write(
            Script script, Request request, long token, State state, StoredResult result) {
        List<?> args = List.of(
                state.name().toLowerCase(Locale.ROOT),
                token,
                request.fingerprint().digest(),
                requireNonNullElse(result.json(), ""),
                requireNonNullElse(result.fields(), ""),
                request.options().getTtl().toMillis());
        return send(script, request.record(), args);
    }

    private CompletableFuture<Entry> send(Script script, String key, List<?> args) {
        return redis.repeatable(script, List.of(redis.namespace().of(key)), args, deadline())
                .thenApply(RedisRecords::entry);
    }

    private long deadline() {
        return scheduler.now() + timeout.toNanos();
    }

    private static Entry entry(Reply reply) {
        if (reply.size() == 0) {
            return Entry.NONE;
        }
        State state = State.valueOf(reply.text(0).toUpperCase(Locale.ROOT));
        StoredResult result = new StoredResult(
                state == State.DONE ? reply.bytes(4) : null, reply.bytes(5).length == 0 ? null : reply.bytes(5));
        return new Entry(state, reply.text(1), reply.text(2), reply.text(3), result);
    }

    private static Script script(String name) {
        return Script.load("idempotency/record", "idempotency/" + name);
    }
}
