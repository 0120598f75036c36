package io.github.distlock;

import org.springframework.core.Ordered;

/**
 * The order of distlock's advice, for placing an aspect of your own: {@code @Order(AspectOrder.LOCK + 1)} runs under the lock, and
 * before the transaction begins. A lower number is further out.
 */
public final class AspectOrder {
    /** {@code @Idempotent}: inside Spring Security's interceptors, whose orders are in the hundreds, and outside the lock. */
    public static final int IDEMPOTENT = 99_000;

    /** {@code @DistributedLock}: outside {@code @Transactional}, whose order is the last by default. */
    public static final int LOCK = 100_000;

    /** {@code @AtomicLua}: it stands in for the method's body, so it is innermost even among advice with the same order. */
    public static final int LUA = Ordered.LOWEST_PRECEDENCE;

    private AspectOrder() {}
}
