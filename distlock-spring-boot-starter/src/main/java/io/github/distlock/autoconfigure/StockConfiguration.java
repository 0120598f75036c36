package io.github.distlock.autoconfigure;

import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.Telemetry;
import io.github.distlock.internal.checkout.Checkout;
import io.github.distlock.internal.jdbc.JdbcProperties;
import io.github.distlock.internal.jdbc.Table;
import io.github.distlock.internal.ledger.Ledger;
import io.github.distlock.internal.lua.LuaProperties;
import io.github.distlock.internal.redis.Redis;
import io.github.distlock.internal.sale.DefaultCheckoutTemplate;
import io.github.distlock.internal.sale.DefaultStockAdmin;
import io.github.distlock.internal.sale.DefaultStockTemplate;
import io.github.distlock.internal.sale.ExpiryEvents;
import io.github.distlock.internal.sale.ExpiryListeners;
import io.github.distlock.internal.sale.Stores;
import io.github.distlock.internal.stock.Catalog;
import io.github.distlock.internal.stock.Stock;
import io.github.distlock.internal.stock.StockContext;
import io.github.distlock.internal.stock.StockProperties;
import io.github.distlock.internal.stock.StockStore;
import io.github.distlock.internal.transaction.CallersDatabases;
import io.github.distlock.internal.transaction.Transactions;
import io.github.distlock.stock.CheckoutTemplate;
import io.github.distlock.stock.StockAdmin;
import io.github.distlock.stock.StockTemplate;
import java.util.concurrent.ThreadLocalRandom;
import java.util.random.RandomGenerator;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Fallback;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Lazy;

/** Stock and the checkout, which share what they know of the items. */
@Configuration(proxyBeanMethods = false)
@EnableConfigurationProperties(StockProperties.class)
@Import({Catalog.class, Stock.class, Checkout.class, ExpiryListeners.class, ExpiryEvents.class})
class StockConfiguration {
    @Bean
    StockContext distlockStockContext(
            Redis redis,
            StockProperties stock,
            LuaProperties lua,
            DistlockProperties distlock,
            RedisProperties server,
            Scheduler scheduler) {

        RandomGenerator random = () -> ThreadLocalRandom.current().nextLong();
        return new StockContext(
                StockStore.on(redis, distlock.acceptsLoss(server)), stock, lua.timeout(), scheduler, random);
    }

    @Bean
    @ConditionalOnClass(name = JdbcConfiguration.SPRING_JDBC)
    Ledger distlockLedger(
            StockContext context, Table.Settings settings, CallersDatabases databases, Telemetry telemetry) {
        return new Ledger(context, settings, databases, telemetry);
    }

    @Bean
    Stores distlockStockStores(
            Stock stock, ObjectProvider<Ledger> ledger, JdbcProperties jdbc, Transactions transactions) {
        return new Stores(stock, ledger.getIfAvailable(), jdbc, transactions);
    }

    @Bean
    @Fallback
    StockTemplate distlockStockTemplate(Stores stores, Telemetry telemetry) {
        return new DefaultStockTemplate(stores, telemetry);
    }

    @Bean
    @Fallback
    StockAdmin distlockStockAdmin(Stores stores) {
        return new DefaultStockAdmin(stores);
    }

    /** With it, a listener for all events also gets those of carts. */
    @Bean
    @Fallback
    @Lazy
    CheckoutTemplate distlockCheckoutTemplate(
            Stores stores, Checkout checkout, Telemetry telemetry, ExpiryEvents events) {
        return new DefaultCheckoutTemplate(stores, checkout, telemetry);
    }
}
