package io.github.distlock.autoconfigure;

import static java.util.Objects.requireNonNullElse;

import io.github.distlock.internal.ContextWatcher;
import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.SystemScheduler;
import io.github.distlock.internal.Telemetry;
import io.github.distlock.internal.lock.caller.BlockingLocks;
import io.github.distlock.internal.lock.caller.DefaultLockAdmin;
import io.github.distlock.internal.lock.caller.DefaultLockTemplate;
import io.github.distlock.internal.lock.caller.FutureLocks;
import io.github.distlock.internal.lock.engine.LockEngine;
import io.github.distlock.internal.lock.engine.LockLifecycle;
import io.github.distlock.internal.lock.engine.LockSettings;
import io.github.distlock.internal.lock.fence.Fences;
import io.github.distlock.internal.lock.leader.DefaultLeaderElection;
import io.github.distlock.internal.lock.store.LockStores;
import io.github.distlock.internal.lock.store.OwnerIds;
import io.github.distlock.internal.lock.transaction.SpringTransactions;
import io.github.distlock.internal.lock.transaction.TransactionManagers;
import io.github.distlock.internal.lock.transaction.Transactions;
import io.github.distlock.internal.lua.DefaultLuaTemplate;
import io.github.distlock.internal.lua.LuaSettings;
import io.github.distlock.internal.lua.ScriptRunner;
import io.github.distlock.internal.redis.Redis;
import io.github.distlock.lock.LockAdmin;
import io.github.distlock.lock.LockTemplate;
import io.github.distlock.lua.LuaTemplate;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.List;
import org.redisson.api.RedissonClient;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingClass;
import org.springframework.context.ApplicationContext;
import org.springframework.context.SmartLifecycle;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.DependsOn;
import org.springframework.context.annotation.Fallback;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Lazy;
import org.springframework.core.env.Environment;
import org.springframework.core.io.ResourceLoader;

/**
 * The client, the engine and the templates. Each depends on the one before, so the client closes last. The templates
 * are fallbacks: an application's own one is injected in their place, and can still have ours injected into it.
 * Those for locks and scripts are never lazy, since their first use may come during shutdown.
 */
@Configuration(proxyBeanMethods = false)
@Conditional(Enabled.class)
@Import({
    AnnotationsConfiguration.class,
    IdempotencyConfiguration.class,
    JdbcConfiguration.class,
    ObservabilityConfiguration.class,
    StockConfiguration.class,
    WebConfiguration.class
})
class CoreConfiguration {

    private static final String SPRING_TX = "org.springframework.transaction.ConfigurableTransactionManager";

    @Bean
    Settings distlockSettings(Environment environment) {
        return new Settings(environment);
    }

    @Bean
    Scheduler distlockScheduler() {
        return new SystemScheduler();
    }

    @Bean
    ConnectionChooser distlockConnectionChooser(Settings settings, ApplicationContext context) {
        return new ConnectionChooser(settings, context);
    }

    @Bean
    Connector distlockConnector(Settings settings, ConnectionChooser chooser, ApplicationContext context) {
        return new Connector(settings, chooser, context);
    }

    @Bean(destroyMethod = "shutdown")
    @ConditionalOnMissingBean
    RedissonClient redissonClient(Connector connector) {
        return connector.connect();
    }

    @Bean
    Redis distlockRedis(RedissonClient client, Connector connector, Settings settings, Scheduler scheduler) {
        connector.announce();
        return new Redis(client, settings.distlock().lock().minReplicas(), scheduler);
    }

    @Bean
    OwnerIds distlockOwnerIds(Settings settings) {
        return new OwnerIds(settings.instanceName(), new SecureRandom().nextLong(), System::currentTimeMillis);
    }

    @Bean
    LockStores distlockStores(
            Redis redis,
            OwnerIds ids,
            ConnectionChooser chooser,
            Settings settings,
            Scheduler scheduler,
            ApplicationContext context) {
        return StoreType.createAll(
                new StoreType.Parts(settings, redis, ids, scheduler, context), chooser.expectsRedis());
    }

    @Bean
    LockEngine distlockEngine(
            LockStores stores, OwnerIds ids, Settings settings, Scheduler scheduler, Telemetry telemetry) {
        DistlockProperties.Lock lock = settings.distlock().lock();
        return new LockEngine(
                stores,
                new LockSettings(
                        settings.defaultStore(),
                        lock.keyPrefix().strip(),
                        lock.waitTime(),
                        lock.watchdogTimeout(),
                        lock.attemptTimeout(),
                        lock.handoffWindow(),
                        requireNonNullElse(lock.warnAfter(), Duration.ZERO)),
                ids,
                scheduler,
                telemetry);
    }

    @Bean
    LockLifecycle distlockLifecycle(LockEngine engine, Settings settings, Scheduler scheduler) {
        return new LockLifecycle(engine, settings.distlock().lock().shutdownTimeout(), scheduler);
    }

    @Bean
    SmartLifecycle distlockEarlyLifecycle(LockLifecycle distlockLifecycle) {
        return distlockLifecycle.early();
    }

    @Bean
    @DependsOn("distlockLifecycle")
    BlockingLocks distlockBlockingLocks(LockEngine engine, Transactions transactions) {
        return new BlockingLocks(engine, transactions);
    }

    @Bean
    FutureLocks distlockFutureLocks(BlockingLocks locks, Scheduler scheduler) {
        return new FutureLocks(locks, scheduler);
    }

    @Bean
    @Fallback
    @Lazy(false)
    LockTemplate distlockLockTemplate(
            LockEngine engine, BlockingLocks locks, FutureLocks futures, Transactions transactions, Fences fences) {
        return new DefaultLockTemplate(engine, locks, futures, transactions, fences);
    }

    @Bean
    @Fallback
    LockAdmin distlockLockAdmin(LockEngine engine) {
        return new DefaultLockAdmin(engine);
    }

    @Bean
    @Fallback
    DefaultLeaderElection distlockLeaderElection(
            LockEngine engine, BlockingLocks locks, Fences fences, Settings settings, Scheduler scheduler) {
        return new DefaultLeaderElection(
                engine, locks, fences, scheduler, settings.distlock().lock().shutdownTimeout());
    }

    @Bean
    ScriptRunner distlockScriptRunner(
            Redis redis, Settings settings, ResourceLoader resources, Scheduler scheduler, Telemetry telemetry) {
        DistlockProperties.Lua lua = settings.distlock().lua();
        return new ScriptRunner(
                redis,
                new LuaSettings(lua.timeout(), lua.receiptTtl(), lua.maxSteps(), lua.waitForReplicas()),
                resources,
                scheduler,
                telemetry);
    }

    @Bean
    @Fallback
    @Lazy(false)
    LuaTemplate distlockLuaTemplate(ScriptRunner runner) {
        return new DefaultLuaTemplate(runner);
    }

    @Bean
    @ConditionalOnMissingClass(SPRING_TX)
    Transactions distlockNoTransactions() {
        return Transactions.NONE;
    }

    @Bean(RelatedContexts.NAME)
    RelatedContexts distlockRelatedContexts(ConfigurableListableBeanFactory beans, List<ContextWatcher> watchers) {
        return new RelatedContexts(beans, watchers);
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = SPRING_TX)
    static class WithTransactions {
        @Bean
        static TransactionManagers distlockTransactionManagers() {
            return new TransactionManagers();
        }

        @Bean
        SpringTransactions distlockTransactions(Settings settings) {
            return new SpringTransactions(settings.distlock().jpa().refresh());
        }
    }
}
