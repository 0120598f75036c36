package io.github.distlock.lua;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Runs a Lua script on Redis in place of the method's body.
 *
 * <pre>{@code
 * @AtomicLua(script = "distlock/deduct", keys = "'stock:' + #sku", args = "#quantity")
 * long deduct(String sku, int quantity);
 * }</pre>
 *
 * <p>Put it on a method of a {@link LuaScripts} interface, or on a bean's method whose body only throws. The reply is
 * converted to the declared return type, which may be wrapped in {@code CompletableFuture} or {@code Mono}.
 * All other advice, such as validation, security and transactions, runs around the script.
 *
 * <p>A script that fails, or runs past its step budget, is undone and ends in {@link LuaScriptException}. One whose
 * reply is lost never runs twice: it ends in {@link io.github.distlock.OutcomeUnknownException}, or with a {@link
 * #requestId()} is asked again for its first answer.
 */
@Documented
@Target({ElementType.METHOD, ElementType.ANNOTATION_TYPE})
@Retention(RetentionPolicy.RUNTIME)
public @interface AtomicLua {

    /** {@code "a/b"} for {@code classpath:lua/a/b.lua}, or any Spring resource location. */
    String script() default "";

    /** The script's text, in place of {@link #script()}. */
    String source() default "";

    /** SpEL expressions for {@code KEYS}. A collection or array spreads. No prefix is added. */
    String[] keys() default {};

    /** SpEL expressions for {@code ARGV}, sent as UTF-8 text; {@code byte[]} goes as it is. Null is refused. */
    String[] args() default {};

    /**
     * A SpEL expression. Calls with the same script, keys and id take effect once and get the first answer, for {@code
     * distlock.lua.receipt-ttl}. Other arguments under the same id are refused.
     */
    String requestId() default "";

    /** False runs the script's commands as written, with no undo and no step budget. */
    boolean rollback() default true;

    /** Refuses writes, which makes the call safe to send again. */
    boolean readOnly() default false;

    /**
     * False answers before the replicas have the script's writes, so a failover can forget them. That suits a rate limiter
     * or a counter.
     */
    boolean waitForReplicas() default true;
}
