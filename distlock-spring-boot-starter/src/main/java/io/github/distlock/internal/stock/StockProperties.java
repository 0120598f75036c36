package io.github.distlock.internal.stock;

import java.time.Duration;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * Stock and carts.
 *
 * @param orderTtl How long Redis remembers an order. No cart is held for longer.
 * @param waitForReplicas Whether a stock call's answer waits until the replicas have its writes.
 * @param store Who decides a sale: the database, Redis alone, or the database if there is one.
 */
@ConfigurationProperties("distlock.stock")
public record StockProperties(
        @DefaultValue("7d") Duration orderTtl,
        @DefaultValue("true") boolean waitForReplicas,
        @DefaultValue("auto") Store store) {
    /** Who decides a sale. */
    public enum Store {
        /** The database if the application has one, and else Redis. */
        AUTO,
        /** Redis alone. */
        REDIS,
        /** The database. */
        JDBC
    }
}
