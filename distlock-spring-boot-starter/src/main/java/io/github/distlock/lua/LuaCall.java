package io.github.distlock.lua;

import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;

/**
 * A script with its inputs: {@code LuaCall.script("distlock/deduct").keys("stock:42").args(1)}. Immutable. Each method
 * means what the attribute of {@link AtomicLua} with its name means, but takes values, not expressions.
 */
public final class LuaCall {

    private final @Nullable String script;
    private final @Nullable String source;
    private final List<?> keys;
    private final List<?> args;
    private final @Nullable String requestId;
    private final boolean rollback;
    private final boolean readOnly;

    private LuaCall(
            @Nullable String script,
            @Nullable String source,
            List<?> keys,
            List<?> args,
            @Nullable String requestId,
            boolean rollback,
            boolean readOnly) {
        this.script = script;
        this.source = source;
        this.keys = keys;
        this.args = args;
        this.requestId = requestId;
        this.rollback = rollback;
        this.readOnly = readOnly;
    }

    /** {@code "a/b"} for {@code classpath:lua/a/b.lua}, or any Spring resource location. */
    public static LuaCall script(String name) {
        Assert.hasText(name, "The script's name must not be blank");
        return new LuaCall(name, null, List.of(), List.of(), null, true, false);
    }

    /** Inline Lua. Pass values as {@link #args}; never build them into the text. */
    public static LuaCall source(String text) {
        Assert.hasText(text, "The script's source must not be blank");
        return new LuaCall(null, text, List.of(), List.of(), null, true, false);
    }

    /** Sets {@code KEYS}. A collection or array spreads. */
    public LuaCall keys(Object... keys) {
        return new LuaCall(script, source, copy("keys", keys), args, requestId, rollback, readOnly);
    }

    /** Sets {@code ARGV}. A collection or array spreads, except {@code byte[]}. */
    public LuaCall args(Object... args) {
        return new LuaCall(script, source, keys, copy("args", args), requestId, rollback, readOnly);
    }

    /** Makes the call safe to send again. */
    public LuaCall requestId(String requestId) {
        Assert.hasText(requestId, "requestId must not be null or blank");
        return new LuaCall(script, source, keys, args, requestId, rollback, readOnly);
    }

    /** False runs the script's commands as written, with no undo and no step budget. */
    public LuaCall rollback(boolean rollback) {
        return new LuaCall(script, source, keys, args, requestId, rollback, readOnly);
    }

    /** True refuses writes. */
    public LuaCall readOnly(boolean readOnly) {
        return new LuaCall(script, source, keys, args, requestId, rollback, readOnly);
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

    private static List<?> copy(String name, Object[] values) {
        Assert.isTrue(
                values != null && !Arrays.asList(values).contains(null),
                () -> "A script's " + name + " must not be null");
        return List.of(values);
    }
}
