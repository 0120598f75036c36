package io.github.distlock.autoconfigure;

import io.github.distlock.idempotency.Idempotent;
import io.github.distlock.internal.ContextWatcher;
import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.SystemScheduler;
import io.github.distlock.internal.Telemetry;
import io.github.distlock.internal.idempotency.IdempotentAspect;
import io.github.distlock.internal.idempotency.IdempotentSpec;
import io.github.distlock.internal.idempotency.Json;
import io.github.distlock.internal.idempotency.Records;
import io.github.distlock.internal.lock.DefaultLockTemplate;
import io.github.distlock.internal.lock.LockAspect;
import io.github.distlock.internal.lock.LockEngine;
import io.github.distlock.internal.lock.LockLifecycle;
import io.github.distlock.internal.lock.LockSettings;
import io.github.distlock.internal.lock.LockSpec;
import io.github.distlock.internal.lock.LockStores;
import io.github.distlock.internal.lock.SpringTransactions;
import io.github.distlock.internal.lock.TransactionManagers;
import io.github.distlock.internal.lock.Transactions;
import io.github.distlock.internal.lua.DefaultLuaTemplate;
import io.github.distlock.internal.lua.LuaAspect;
import io.github.distlock.internal.lua.LuaSettings;
import io.github.distlock.internal.lua.LuaSpec;
import io.github.distlock.internal.method.Specs;
import io.github.distlock.internal.redis.Redis;
import io.github.distlock.internal.stock.DefaultStockTemplate;
import io.github.distlock.lock.DistributedLock;
import io.github.distlock.lua.AtomicLua;
import io.github.distlock.stock.StockTemplate;
import java.util.List;
import java.util.function.Supplier;
import org.redisson.api.RedissonClient;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.ApplicationContext;
import org.springframework.context.SmartLifecycle;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.DependsOn;
import org.springframework.context.annotation.Import;
import org.springframework.core.env.Environment;
import org.springframework.core.io.ResourceLoader;
import org.springframework.util.function.SingletonSupplier;

/** The client, the engine and the templates. Each depends on the one before, so the client closes last. */
@Configuration(proxyBeanMethods = false)
@Conditional(Enabled.class)
@Import(ObservabilityConfiguration.class)
class CoreConfiguration {
    @Bean
    Settings distlockSettings(Environment environment) {
        return new Settings(environment);
    }

    @Bean
    Scheduler distlockScheduler() {
        return new SystemScheduler();
    }

    @Bean
    Connector distlockConnector(Settings settings, ApplicationContext context) {
        return new Connector(settings, context);
    }

    @Bean(destroyMethod = "shutdown")
    @ConditionalOnMissingBean
    RedissonClient redissonClient(Connector connector) {
        return connector.connect();
    }

    @Bean
    Redis distlockRedis(RedissonClient client, Connector connector, Settings settings, Scheduler scheduler) {
        connector.announce();
        return new Redis(client, settings.distlock.lock().minReplicas(), scheduler);
    }

    @Bean
    LockStores distlockStores(
            Redis redis, Connector connector, Settings settings, Scheduler scheduler, ApplicationContext context) {
        return new StoreFactory(settings, scheduler).create(redis, connector, context);
    }

    @Bean
    LockEngine distlockEngine(LockStores stores, Settings settings, Scheduler scheduler, Telemetry telemetry) {
        DistlockProperties.Lock lock = settings.distlock.lock();
        return new LockEngine(
                stores,
                new LockSettings(
                        settings.defaultStore(),
                        lock.keyPrefix().strip(),
                        lock.waitTime(),
                        lock.watchdogTimeout(),
                        lock.attemptTimeout(),
                        lock.handoffWindow(),
                        lock.shutdownTimeout()),
                scheduler,
                telemetry);
    }

    @Bean
    LockLifecycle distlockLifecycle(LockEngine engine) {
        return new LockLifecycle(engine);
    }

    @Bean
    SmartLifecycle distlockEarlyLifecycle(LockLifecycle distlockLifecycle) {
        return distlockLifecycle.early();
    }

    @Bean
    @DependsOn("distlockLifecycle")
    DefaultLockTemplate distlockLockTemplate(LockEngine engine, ObjectProvider<Transactions> transactions) {
        return new DefaultLockTemplate(engine, transactions.getIfAvailable(() -> Transactions.NONE));
    }

    @Bean
    DefaultLuaTemplate distlockLuaTemplate(
            Redis redis, Settings settings, ResourceLoader resources, Scheduler scheduler, Telemetry telemetry) {
        DistlockProperties.Lua lua = settings.distlock.lua();
        return new DefaultLuaTemplate(
                redis,
                new LuaSettings(lua.timeout(), lua.receiptTtl(), lua.maxSteps()),
                resources,
                scheduler,
                telemetry);
    }

    @Bean
    StockTemplate distlockStockTemplate(Redis redis, Settings settings, Scheduler scheduler) {
        return new DefaultStockTemplate(
                redis,
                settings.distlock.stock().orderTtl(),
                settings.distlock.lua().timeout(),
                scheduler);
    }

    @Bean
    Specs<DistributedLock, LockSpec> distlockLockSpecs(
            DefaultLockTemplate locks, ConfigurableListableBeanFactory beans) {
        return new Specs<>(
                DistributedLock.class,
                LockAspect.class,
                false,
                beans,
                (method, lock) -> new LockSpec(method, lock, locks));
    }

    @Bean
    Specs<AtomicLua, LuaSpec> distlockLuaSpecs(DefaultLuaTemplate lua, ConfigurableListableBeanFactory beans) {
        return new Specs<>(
                AtomicLua.class, LuaAspect.class, true, beans, (method, script) -> new LuaSpec(method, script, lua));
    }

    @Bean
    Specs<Idempotent, IdempotentSpec> distlockIdempotentSpecs(
            Redis redis,
            DefaultLockTemplate locks,
            Settings settings,
            Scheduler scheduler,
            ConfigurableListableBeanFactory beans) {
        Records records = new Records(redis, settings.distlock.lua().timeout(), scheduler);
        Supplier<Json> json = SingletonSupplier.of(() -> Json.of(beans));
        return new Specs<>(
                Idempotent.class,
                IdempotentAspect.class,
                false,
                beans,
                (method, idempotent) -> new IdempotentSpec(method, idempotent, records, locks, json));
    }

    @Bean(RelatedContexts.NAME)
    RelatedContexts distlockRelatedContexts(ConfigurableListableBeanFactory beans, List<ContextWatcher> watchers) {
        return new RelatedContexts(beans, watchers);
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "org.springframework.transaction.ConfigurableTransactionManager")
    static class WithTransactions {
        @Bean
        static TransactionManagers distlockTransactionManagers() {
            return new TransactionManagers();
        }

        @Bean
        SpringTransactions distlockTransactions(Settings settings) {
            return new SpringTransactions(settings.distlock.jpa().refresh());
        }
    }
}
