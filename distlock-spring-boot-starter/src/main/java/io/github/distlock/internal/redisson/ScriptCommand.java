package io.github.distlock.internal.redisson;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.redisson.client.RedisConnection;
import org.redisson.client.codec.ByteArrayCodec;
import org.redisson.client.codec.StringCodec;
import org.redisson.client.protocol.CommandData;
import org.redisson.client.protocol.RedisCommand;
import org.redisson.client.protocol.RedisCommands;
import org.redisson.client.protocol.decoder.ObjectListReplayDecoder;

/** One EVAL or EVALSHA, and its answer once it has one. */
public final class ScriptCommand {

    private static final RedisCommand<List<Object>> EVAL = new RedisCommand<>("EVAL", new ObjectListReplayDecoder<>());
    private static final RedisCommand<List<Object>> EVALSHA =
            new RedisCommand<>("EVALSHA", new ObjectListReplayDecoder<>());

    private final CommandData<List<Object>, Object> data;
    private final boolean asking;

    /**
     * Makes a command that can be sent once.
     *
     * @param parameters byte arrays, of which the first is the script's text or else its hash
     * @param asking whether ASKING goes before it
     */
    public ScriptCommand(boolean withText, Object[] parameters, boolean asking) {
        this.data = new CommandData<>(
                new CompletableFuture<>(), ByteArrayCodec.INSTANCE, withText ? EVAL : EVALSHA, parameters);
        this.asking = asking;
    }

    /** The server's error, if that was its answer. */
    public @Nullable Throwable error() {
        return data.cause();
    }

    /** Only for a command that was answered with no error. */
    public List<?> reply() {
        return (List<?>) data.getPromise().join();
    }

    boolean isAnswered() {
        return data.isExecuted();
    }

    void addTo(List<CommandData<?, ?>> wire, RedisConnection connection) {
        if (asking) {
            wire.add(connection.create(StringCodec.INSTANCE, RedisCommands.ASKING));
        }
        wire.add(data);
    }
}
