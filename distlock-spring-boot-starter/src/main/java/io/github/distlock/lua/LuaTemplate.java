package io.github.distlock.lua;

import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ParameterizedTypeReference;

/**
 * Scripts without annotations, with the guarantees of {@link AtomicLua}: {@code
 * lua.execute(LuaCall.script("distlock/deduct").keys("stock:42").args(1), long.class)}.
 */
public interface LuaTemplate {

    /**
     * Runs the script and converts its reply. Nil gives null, or an empty list, map or {@code Optional}.
     *
     * @throws LuaScriptException if the script fails, or its reply does not fit the type
     * @throws io.github.distlock.StoreUnavailableException if the script did not run
     * @throws io.github.distlock.OutcomeUnknownException if it may have run
     */
    <T> @Nullable T execute(LuaCall call, Class<T> resultType);

    /** As {@link #execute(LuaCall, Class)}, for a generic type. */
    <T> @Nullable T execute(LuaCall call, ParameterizedTypeReference<T> resultType);

    /** Does not block. The future completes on a thread that may block; cancelling it does not recall the script. */
    <T> CompletableFuture<@Nullable T> executeAsync(LuaCall call, Class<T> resultType);

    /** As {@link #executeAsync(LuaCall, Class)}, for a generic type. */
    <T> CompletableFuture<@Nullable T> executeAsync(LuaCall call, ParameterizedTypeReference<T> resultType);
}
