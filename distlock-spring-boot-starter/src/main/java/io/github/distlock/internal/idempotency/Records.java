package io.github.distlock.internal.idempotency;

import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.redis.Durability;
import io.github.distlock.internal.redis.Redis;
import io.github.distlock.internal.redis.Reply;
import io.github.distlock.internal.redis.Script;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;

/** The stored state of each key: running, done, or done with a result that was not kept. */
public final class Records {
    private static final Script READ = Script.load("idempotency/read").with(Durability.WRITE);
    private static final Script WRITE =
            Script.load("idempotency/write").with(Durability.FOLLOW_UP).inOrder();

    private final Scheduler scheduler;
    private final Redis redis;
    private final Duration timeout;

    /** What a record says. NONE is no record. */
    enum State {
        NONE,
        RUNNING,
        DONE,
        DONE_WITHOUT_RESULT
    }

    @SuppressWarnings("ArrayRecordComponent")
    record Entry(State state, String fingerprint, byte[] result) {
        Entry(State state, String fingerprint) {
            this(state, fingerprint, new byte[0]);
        }

        boolean isCompleted() {
            return state == State.DONE || state == State.DONE_WITHOUT_RESULT;
        }
    }

    public Records(Redis redis, Duration timeout, Scheduler scheduler) {
        this.redis = redis;
        this.timeout = timeout;
        this.scheduler = scheduler;
    }

    CompletableFuture<Entry> read(String key) {
        return redis.repeatable(READ, List.of(key), List.of(), deadline()).thenApply(Records::entry);
    }

    /** Gives the entry of another attempt that has completed the key or has overtaken this one, or else NONE. */
    CompletableFuture<Entry> write(String key, long token, Entry entry, Duration ttl) {
        List<?> args = List.of(
                entry.state().name().toLowerCase(Locale.ROOT),
                token,
                entry.fingerprint(),
                entry.result(),
                ttl.toMillis());
        return redis.repeatable(WRITE, List.of(key), args, deadline()).thenApply(Records::entry);
    }

    boolean isClosed() {
        return redis.isClosed();
    }

    private long deadline() {
        return scheduler.now() + timeout.toNanos();
    }

    private static Entry entry(Reply reply) {
        return reply.size() == 0
                ? new Entry(State.NONE, "")
                : new Entry(State.valueOf(reply.text(0).toUpperCase(Locale.ROOT)), reply.text(1), reply.bytes(2));
    }
}
