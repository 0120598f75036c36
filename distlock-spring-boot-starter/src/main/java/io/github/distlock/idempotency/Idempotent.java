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
 * @Idempotent(name = "pay", key = "#user + ':' + #request.id", ttl = "24h")
 * @Transactional
 * public Receipt pay(String user, PayRequest request) { ... }
 * }</pre>
 *
 * <p>The first call runs under a renewed lock, and its result is stored after its transaction commits. An
 * attempt that throws, rolls back or crashes frees the key. A crash between the commit and the stored result lets a
 * retry run again, unless {@link #store} is {@code jdbc}.
 */
@Documented
@Target({ElementType.METHOD, ElementType.ANNOTATION_TYPE})
@Retention(RetentionPolicy.RUNTIME)
public @interface Idempotent {

    /** The operation's name, in plain text. Keys of different names never meet. */
    String name();

    /** A SpEL expression. Put the caller in it, or one caller can be handed another's result. */
    String key();

    /** How long the result is kept. */
    String ttl() default "24h";

    /**
     * A SpEL expression for what must be equal in a repeat, else it gets {@link RequestMismatchException}. By default
     * that is every argument, less framework objects such as the servlet request.
     */
    String fingerprint() default "";

    /** How long a repeat waits for the first call to end before it gets {@link RequestInProgressException}. */
    String waitTime() default "0s";

    /** A SpEL expression. When it is false the method just runs, and {@link #key} is not evaluated. */
    String condition() default "";

    /** A SpEL expression that may use {@code #result}. When it is true the result is not kept, and the key is free again. */
    String unless() default "";

    /**
     * {@code redis}, or {@code jdbc} to commit the record in the same transaction as the method's own writes, so that nothing
     * repeats a committed call. A method with no transaction is then given one. Defaults to {@code distlock.idempotency.store}.
     */
    String store() default "";
}
