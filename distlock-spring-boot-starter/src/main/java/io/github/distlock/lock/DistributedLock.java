package io.github.distlock.lock;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Runs a method under a lock that all instances share.
 *
 * <pre>{@code
 * @DistributedLock(key = "'stock:' + #sku", waitTime = "3s")
 * @Transactional
 * public void deduct(String sku) { ... }
 * }</pre>
 *
 * <p>A call through the bean's proxy never runs without its lock. The lock is taken before the method's transaction
 * begins and is released after it ends; when the caller's transaction is already open, it is kept until that one ends.
 * A transaction whose lock is lost rolls back, and the call ends in {@link LockLostException}. Unchanged JPA entities
 * that the thread loaded before the lock are read again when it is granted.
 *
 * <p>Synchronous calls re-enter on the same thread. A method that returns {@code Future}, {@code CompletionStage},
 * {@code Mono} or {@code Flux} holds the lock until that result ends, and takes no part in re-entry. Start-up
 * stops for any other result whose work comes later, and for a call through {@code this} that lacks the lock.
 *
 * <p>Durations take a unit ({@code "500ms"}) or the ISO form. All text attributes resolve {@code ${...}}.
 */
@Documented
@Target({ElementType.METHOD, ElementType.ANNOTATION_TYPE})
@Retention(RetentionPolicy.RUNTIME)
public @interface DistributedLock {

    /** A SpEL expression over the parameters. A collection or array locks several keys, all or none. */
    String key();

    /**
     * How long to wait for the lock; {@code "0s"} tries once. Defaults to {@code distlock.lock.wait-time}, or to zero
     * with {@link #minHoldTime()} and {@link OnBusy#SKIP}.
     */
    String waitTime() default "";

    /** A fixed lease. By default the lease is renewed for as long as the method runs. */
    String leaseTime() default "";

    /** Keeps the key taken for this long after the grant, even when the method has returned. */
    String minHoldTime() default "";

    /** Whom the lock excludes, and in which order waiters get it. */
    LockType type() default LockType.EXCLUSIVE;

    /** How many may hold the key at once. Each holder has its own {@link LockHandle#permit()}. */
    String permits() default "1";

    /** {@code redis}, {@code redlock} or {@code zookeeper}. Defaults to {@code distlock.lock.store}. */
    String store() default "";

    /**
     * Gives the database the last word. Each JDBC, JPA or R2DBC transaction under the lock first raises the lock's row in {@code
     * distlock_fence} to the holder's token, so writing transactions never overlap, even when a holder is paused or the store forgets
     * the lock. It does nothing for a lock with several holders, which has no token.
     */
    boolean fenced() default true;

    /** A SpEL expression; when it is false the method runs with no lock. */
    String condition() default "";

    /** What a call does when the lock stays busy for all of {@link #waitTime()}. */
    OnBusy onBusy() default OnBusy.THROW;

    /** A method of the same bean with the same parameters, called in place of this one when the lock stays busy. */
    String fallback() default "";
}
