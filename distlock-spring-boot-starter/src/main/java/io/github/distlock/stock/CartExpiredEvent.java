package io.github.distlock.stock;

/**
 * A cart's hold has run out unconfirmed, and its units are on sale again. An {@code @EventListener} method on one instance gets it.
 *
 * <p>It comes at least once: again if a listener throws, or if the instance dies. So the listener must be safe to repeat, and must finish its
 * work before it returns.
 *
 * @param order its status is {@link OrderStatus#EXPIRED}
 */
public record CartExpiredEvent(String orderId, OrderState order) {}
