package io.github.distlock.internal.stock;

import java.time.Duration;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * Segmented stock.
 *
 * @param orderTtl How long an order is remembered, and so deducts once and can be refunded. No cart is held for longer.
 * @param waitForReplicas Whether a stock call's answer waits until the replicas have its writes.
 */
@ConfigurationProperties("distlock.stock")
public record StockProperties(
        @DefaultValue("7d") Duration orderTtl,
        @DefaultValue("true") boolean waitForReplicas) {}
