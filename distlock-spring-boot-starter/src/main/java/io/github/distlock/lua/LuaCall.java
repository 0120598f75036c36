package io.github.distlock.lua;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;
import org.springframework.util.ObjectUtils;
import org.springframework.util.StringUtils;

/**
 * A script with its inputs: {@code LuaCall.script("distlock/deduct").keys("stock:42").args(1)}. It is an immutable
 * value. Each method means what the attribute of {@link AtomicLua} with the same name means, but takes values in place
 * of expressions.
 */
public final class LuaCall {
    private static final int MAX_DEPTH = 32;

    private final @Nullable String script;
    private final @Nullable String source;
    private final List<?> keys;
    private final List<?> args;
    private final @Nullable String requestId;
    private final boolean rollback;
    private final boolean readOnly;
    private final boolean waitForReplicas;

    private LuaCall(
            @Nullable String script,
            @Nullable String source,
            List<?> keys,
            List<?> args,
            @Nullable String requestId,
            boolean rollback,
            boolean readOnly,
            boolean waitForReplicas) {
        this.script = script;
        this.source = source;
        this.keys = keys;
        this.args = args;
        this.requestId = requestId;
        this.rollback = rollback;
        this.readOnly = readOnly;
        this.waitForReplicas = waitForReplicas;
    }

    /** {@code "a/b"} for {@code classpath:lua/a/b.lua}, or any Spring resource location. */
    public static LuaCall script(String name) {
        Assert.hasText(name, "The script's name must not be blank");
        return new LuaCall(name, null, List.of(), List.of(), null, true, false, true);
    }

    /** Inline Lua. Pass values as {@link #args}; never build them into the text. */
    public static LuaCall source(String text) {
        Assert.hasText(text, "The script's source must not be blank");
        return new LuaCall(null, text, List.of(), List.of(), null, true, false, true);
    }

    /** Sets {@code KEYS}. A collection or array spreads. */
    public LuaCall keys(Object... keys) {
        return new LuaCall(script, source, copy("keys", keys), args, requestId, rollback, readOnly, waitForReplicas);
    }

    /** Sets {@code ARGV}. A collection or array spreads, except {@code byte[]}. */
    public LuaCall args(Object... args) {
        return new LuaCall(script, source, keys, copy("args", args), requestId, rollback, readOnly, waitForReplicas);
    }

    /** Makes the call safe to send again. */
    public LuaCall requestId(String requestId) {
        Assert.hasText(requestId, "requestId must not be null or blank");
        return new LuaCall(script, source, keys, args, requestId, rollback, readOnly, waitForReplicas);
    }

    /** False runs the script's commands as written, with no undo and no step budget. */
    public LuaCall rollback(boolean rollback) {
        return new LuaCall(script, source, keys, args, requestId, rollback, readOnly, waitForReplicas);
    }

    /** True refuses writes. */
    public LuaCall readOnly(boolean readOnly) {
        return new LuaCall(script, source, keys, args, requestId, rollback, readOnly, waitForReplicas);
    }

    /** False answers before the replicas have the script's writes, so a failover can forget them. */
    public LuaCall waitForReplicas(boolean waitForReplicas) {
        return new LuaCall(script, source, keys, args, requestId, rollback, readOnly, waitForReplicas);
    }

    /** Null for inline Lua. */
    public @Nullable String getScript() {
        return script;
    }

    /** Null for a named script. */
    public @Nullable String getSource() {
        return source;
    }

    public List<?> getKeys() {
        return keys;
    }

    public List<?> getArgs() {
        return args;
    }

    public @Nullable String getRequestId() {
        return requestId;
    }

    public boolean isRollback() {
        return rollback;
    }

    public boolean isReadOnly() {
        return readOnly;
    }

    public boolean isWaitForReplicas() {
        return waitForReplicas;
    }

    /** Keys and arguments are compared after collections and arrays have been spread, and byte arrays by their content. */
    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof LuaCall call && parts().equals(call.parts());
    }

    @Override
    public int hashCode() {
        return parts().hashCode();
    }

    /** Shortens a long source, and names the options that differ from the defaults. */
    @Override
    public String toString() {
        return (source == null
                        ? "script " + script
                        : "source " + StringUtils.truncate(source).replaceAll("\\s+", " "))
                + ", keys " + Arrays.deepToString(keys.toArray())
                + ", args " + Arrays.deepToString(args.toArray())
                + (requestId == null ? "" : ", requestId " + requestId)
                + (rollback ? "" : ", no rollback")
                + (readOnly ? ", readOnly" : "")
                + (waitForReplicas ? "" : ", no wait for replicas");
    }

    private List<?> parts() {
        List<?> values = List.of(spread(keys, 0).toList(), spread(args, 0).toList());
        return Arrays.asList(script, source, values, requestId, rollback, readOnly, waitForReplicas);
    }

    private static Stream<?> spread(@Nullable Object value, int depth) {
        Assert.isTrue(depth <= MAX_DEPTH, "A script's key or argument contains itself, or is nested too deeply");
        if (value instanceof byte[] bytes) {
            return Stream.of(ByteBuffer.wrap(bytes));
        }
        if (value instanceof Collection<?> items) {
            return items.stream().flatMap(item -> spread(item, depth + 1));
        }
        return ObjectUtils.isArray(value)
                ? spread(Arrays.asList(ObjectUtils.toObjectArray(value)), depth)
                : Stream.of(value);
    }

    private static List<?> copy(String name, Object[] values) {
        Assert.isTrue(
                values != null && !Arrays.asList(values).contains(null),
                () -> "A script's " + name + " must not be null");
        return List.of(values);
    }
}
