package io.github.distlock.internal.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.distlock.OutcomeUnknownException;
import io.github.distlock.StoreUnavailableException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.redisson.client.codec.ByteArrayCodec;
import org.redisson.client.protocol.CommandData;
import org.redisson.client.protocol.RedisCommand;
import org.redisson.client.protocol.decoder.ObjectListReplayDecoder;

/**
 * One script call on its way. At any time one thread owns it: the router, or the lane that has it.
 *
 * <p>A call that may have run is sent again only if it is repeatable, and never ends in {@link
 * StoreUnavailableException}.
 */
final class Call {

    private static final RedisCommand<List<Object>> EVAL = new RedisCommand<>("EVAL", new ObjectListReplayDecoder<>());
    private static final RedisCommand<List<Object>> EVALSHA =
            new RedisCommand<>("EVALSHA", new ObjectListReplayDecoder<>());

    final CompletableFuture<Reply> result = new CompletableFuture<>();
    final Script script;
    final int slot;
    final long deadline;
    final boolean repeatable;

    /**
     * Which of its server's lanes it takes. Replica waits block their connection, so the scripts that make them have lane 0.
     * The rest go by thread to lanes 1 and 2, so that the server works on one while the other's callers are woken.
     */
    final int lane;

    /** The server does not have the script, so its text goes along. */
    boolean withText;
    /** The slot is moving, and the call goes to the importing server. */
    boolean asking;

    int retries;
    volatile boolean mayHaveRun;
    volatile @Nullable Throwable lastFailure;

    private final List<String> keys;
    private final List<?> args;

    Call(Script script, int slot, List<String> keys, List<?> args, long deadline, boolean repeatable) {
        this.script = script;
        this.slot = slot;
        this.keys = keys;
        this.args = args;
        this.deadline = deadline;
        this.repeatable = repeatable;
        this.lane = script.replicated() ? 0 : 1 + (Thread.currentThread().hashCode() & 1);
    }

    CommandData<List<Object>, Object> command() {
        Object[] params = new Object[2 + keys.size() + args.size()];
        int next = 0;
        params[next++] = withText ? script.text() : script.sha();
        params[next++] = bytes(keys.size());
        for (String key : keys) {
            params[next++] = bytes(key);
        }
        for (Object arg : args) {
            params[next++] = bytes(arg);
        }
        return new CommandData<>(new CompletableFuture<>(), ByteArrayCodec.INSTANCE, withText ? EVAL : EVALSHA, params);
    }

    /** Ends the call with what is known of it. */
    void giveUp(boolean inFlight) {
        Throwable cause = lastFailure;
        String reason = cause == null ? "" : ": " + errorText(cause);
        result.completeExceptionally(
                inFlight || mayHaveRun
                        ? new OutcomeUnknownException(
                                "Redis did not confirm " + script + ", which may have run" + reason, cause)
                        : new StoreUnavailableException("Redis was not available for " + script + reason, cause));
    }

    /** The server's words, less the channel and command that Redisson appends. */
    static String errorText(Throwable failure) {
        return String.valueOf(failure.getMessage()).split("\\. channel: ", 2)[0];
    }

    private static byte[] bytes(Object value) {
        return value instanceof byte[] bytes ? bytes : value.toString().getBytes(UTF_8);
    }
}
