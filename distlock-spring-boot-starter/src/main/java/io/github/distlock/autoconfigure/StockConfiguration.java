package io.github.distlock.autoconfigure;

import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.Telemetry;
import io.github.distlock.internal.checkout.Checkout;
import io.github.distlock.internal.checkout.DefaultCheckoutTemplate;
import io.github.distlock.internal.lua.LuaProperties;
import io.github.distlock.internal.redis.Redis;
import io.github.distlock.internal.stock.Catalog;
import io.github.distlock.internal.stock.DefaultStockAdmin;
import io.github.distlock.internal.stock.DefaultStockTemplate;
import io.github.distlock.internal.stock.Stock;
import io.github.distlock.internal.stock.StockContext;
import io.github.distlock.internal.stock.StockProperties;
import io.github.distlock.internal.stock.StockStore;
import io.github.distlock.stock.CheckoutTemplate;
import io.github.distlock.stock.StockAdmin;
import io.github.distlock.stock.StockTemplate;
import java.util.concurrent.ThreadLocalRandom;
import java.util.random.RandomGenerator;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Fallback;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Lazy;

/** Stock and the checkout, which share what they know of the items. */
@Configuration(proxyBeanMethods = false)
@EnableConfigurationProperties(StockProperties.class)
@Import({Catalog.class, Stock.class, Checkout.class})
class StockConfiguration {
    @Bean
    StockContext distlockStockContext(Redis redis, StockProperties stock, LuaProperties lua, Scheduler scheduler) {
        RandomGenerator random = () -> ThreadLocalRandom.current().nextLong();
        return new StockContext(StockStore.on(redis), stock, lua.timeout(), scheduler, random);
    }

    @Bean
    @Fallback
    StockTemplate distlockStockTemplate(Stock stock) {
        return new DefaultStockTemplate(stock);
    }

    @Bean
    @Fallback
    StockAdmin distlockStockAdmin(Stock stock) {
        return new DefaultStockAdmin(stock);
    }

    @Bean
    @Fallback
    @Lazy
    CheckoutTemplate distlockCheckoutTemplate(Checkout checkout, Telemetry telemetry) {
        return new DefaultCheckoutTemplate(checkout, telemetry);
    }
}
