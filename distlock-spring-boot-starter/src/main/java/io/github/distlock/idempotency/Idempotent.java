package io.github.distlock.idempotency;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Runs a method once for each key, and gives later calls the first result.
 *
 * <pre>{@code
 * @Idempotent(name = "pay", key = "#request.id")
 * @Transactional
 * public Receipt pay(PayRequest request) { ... }
 * }</pre>
 *
 * <p>In an application with a database, the call's record commits with its writes, so that a call which has committed never runs
 * again. An attempt that rolls back, or throws before it has committed anything, frees the key.
 */
@Documented
@Target({ElementType.METHOD, ElementType.ANNOTATION_TYPE})
@Retention(RetentionPolicy.RUNTIME)
public @interface Idempotent {

    /** The operation's name, in plain text. Keys of different names never meet. */
    String name();

    /** A SpEL expression. All callers share the keys, but an authenticated user never gets another's result. */
    String key();

    /** How long the result is kept. */
    String ttl() default "24h";

    /**
     * A SpEL expression for what must be equal in a repeat, else it gets {@link RequestMismatchException}. By default
     * that is every argument, less framework objects. The authenticated user counts in any case.
     */
    String fingerprint() default "";

    /** How long a repeat waits for the first call to end before it gets {@link RequestInProgressException}. */
    String waitTime() default "0s";

    /** A SpEL expression. When it is false the method just runs, and {@link #key} is not evaluated. */
    String condition() default "";

    /**
     * A SpEL expression that may use {@code #result}. When it is true the result is not kept, and the key is free again.
     * Defaults to {@code distlock.idempotency.unless}.
     */
    String unless() default "";

    /**
     * {@code auto} keeps the record in the database if there is one, and {@code redis} in Redis alone. {@code jdbc} insists on the
     * database, and gives a transaction to a method that has none. Defaults to {@code distlock.idempotency.store}.
     */
    String store() default "";
}
