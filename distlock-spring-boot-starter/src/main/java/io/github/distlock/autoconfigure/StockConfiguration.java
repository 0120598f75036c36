package io.github.distlock.autoconfigure;

import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.Telemetry;
import io.github.distlock.internal.checkout.DefaultCheckoutTemplate;
import io.github.distlock.internal.redis.Durability;
import io.github.distlock.internal.redis.Redis;
import io.github.distlock.internal.stock.Catalog;
import io.github.distlock.internal.stock.DefaultStockAdmin;
import io.github.distlock.internal.stock.DefaultStockTemplate;
import io.github.distlock.internal.stock.Lines;
import io.github.distlock.internal.stock.StockRedis;
import io.github.distlock.stock.StockAdmin;
import io.github.distlock.stock.StockTemplate;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Fallback;
import org.springframework.context.annotation.Lazy;

/** Stock and the checkout, which share what they know of the items. */
@Configuration(proxyBeanMethods = false)
class StockConfiguration {

    @Bean
    StockRedis distlockStockRedis(Redis redis, Settings settings, Scheduler scheduler) {
        DistlockProperties.Stock stock = settings.distlock().stock();
        Durability durability = stock.waitForReplicas() ? Durability.WRITE : Durability.NONE;
        return new StockRedis(
                redis, durability, stock.orderTtl(), settings.distlock().lua().timeout(), scheduler);
    }

    @Bean
    Catalog distlockCatalog(StockRedis store) {
        return new Catalog(store);
    }

    @Bean
    @Fallback
    StockTemplate distlockStockTemplate(StockRedis store, Catalog catalog) {
        return new DefaultStockTemplate(store, catalog);
    }

    @Bean
    @Fallback
    StockAdmin distlockStockAdmin(StockRedis store, Catalog catalog) {
        return new DefaultStockAdmin(store, catalog);
    }

    /** Lazy, since it sweeps from the moment that it exists. */
    @Bean
    @Fallback
    @Lazy
    DefaultCheckoutTemplate distlockCheckoutTemplate(StockRedis store, Catalog catalog, Telemetry telemetry) {
        return new DefaultCheckoutTemplate(store, new Lines(store, catalog), telemetry);
    }
}
