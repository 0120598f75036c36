package io.github.distlock.autoconfigure;

import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.jdbc.JdbcProperties;
import io.github.distlock.internal.jdbc.Table;
import io.github.distlock.internal.jpa.EntityRefresh;
import io.github.distlock.internal.jpa.JpaProperties;
import io.github.distlock.internal.lock.LockAnnotation;
import io.github.distlock.internal.lock.LockMethodTemplate;
import io.github.distlock.internal.lock.caller.BlockingLocks;
import io.github.distlock.internal.lock.caller.DefaultLockAdmin;
import io.github.distlock.internal.lock.caller.DefaultLockTemplate;
import io.github.distlock.internal.lock.caller.FutureLocks;
import io.github.distlock.internal.lock.caller.HandleMutex;
import io.github.distlock.internal.lock.caller.ReactiveLocks;
import io.github.distlock.internal.lock.engine.LockEngine;
import io.github.distlock.internal.lock.engine.LockLifecycle;
import io.github.distlock.internal.lock.engine.LockNames;
import io.github.distlock.internal.lock.engine.LockProperties;
import io.github.distlock.internal.lock.fence.FenceTable;
import io.github.distlock.internal.lock.fence.FencingFactory;
import io.github.distlock.internal.lock.leader.DefaultLeaderElection;
import io.github.distlock.internal.lock.redlock.RedLockProperties;
import io.github.distlock.internal.lock.store.LockStores;
import io.github.distlock.internal.lock.store.OwnerIds;
import io.github.distlock.internal.lock.store.StoreContext;
import io.github.distlock.internal.lock.zookeeper.ZooKeeperProperties;
import io.github.distlock.internal.method.Interceptor;
import io.github.distlock.internal.mutex.Mutex;
import io.github.distlock.internal.redis.Redis;
import io.github.distlock.internal.transaction.Transactions;
import io.github.distlock.lock.DistributedLock;
import io.github.distlock.lock.LockAdmin;
import io.github.distlock.lock.LockTemplate;
import java.security.SecureRandom;
import java.util.function.Supplier;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.ConfigurableBeanFactory;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.ApplicationContext;
import org.springframework.context.SmartLifecycle;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.DependsOn;
import org.springframework.context.annotation.Fallback;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Lazy;
import org.springframework.util.function.SingletonSupplier;

/** Locks: their stores, the engine, the annotation and the templates. */
@Configuration(proxyBeanMethods = false)
@EnableConfigurationProperties({
    LockProperties.class,
    RedLockProperties.class,
    ZooKeeperProperties.class,
    JpaProperties.class
})
@Import({StoreSettings.class, LockNames.class, LockEngine.class, FutureLocks.class, EntityRefresh.class})
class LockConfiguration {
    @Bean
    OwnerIds distlockOwnerIds(DistlockProperties distlock) {
        return new OwnerIds(distlock.instance(), new SecureRandom().nextLong(), System::currentTimeMillis);
    }

    @Bean
    LockStores distlockStores(
            Redis redis, OwnerIds ids, StoreSettings settings, Scheduler scheduler, ApplicationContext beans) {
        StoreContext context = new StoreContext(ids, settings.lock().attemptTimeout(), scheduler);
        return new LockStoreSetup(settings, beans.getBean(RedisProperties.class), context, beans)
                .createAll(redis, beans.getBean(ConnectionChooser.class).expectsRedis());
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
    BlockingLocks distlockBlockingLocks(LockEngine engine, Transactions transactions, EntityRefresh entities) {
        return new BlockingLocks(engine, transactions, entities);
    }

    @Bean
    @DependsOn("distlockLifecycle")
    Mutex.Provider distlockMutexes(LockEngine engine) {
        return HandleMutex.provider(engine);
    }

    @Bean
    @ConditionalOnClass(name = TransactionConfiguration.SPRING_TX)
    FenceTable distlockFenceTable(Table.Settings settings) {
        return new FenceTable(settings);
    }

    @Bean
    FencingFactory distlockFencing(
            ObjectProvider<FenceTable> table,
            JdbcProperties jdbc,
            LockEngine engine,
            EntityRefresh entities,
            BeanFactory beans) {
        return new FencingFactory(jdbc.enabled() ? table.getIfAvailable() : null, engine, entities, beans);
    }

    @Bean
    Interceptor<DistributedLock, ?> distlockLockInterceptor(
            LockEngine engine,
            BlockingLocks locks,
            FutureLocks futures,
            FencingFactory fencings,
            ConfigurableBeanFactory beans) {
        Supplier<ReactiveLocks> reactive = SingletonSupplier.of(() -> new ReactiveLocks(engine));
        return new Interceptor<>(
                new LockAnnotation(), new LockMethodTemplate(engine, locks, futures, reactive, fencings), beans);
    }

    @Bean
    @Fallback
    @Lazy(false)
    LockTemplate distlockLockTemplate(
            LockEngine engine, BlockingLocks locks, FutureLocks futures, FencingFactory fencings) {
        return new DefaultLockTemplate(engine, locks, futures, fencings);
    }

    @Bean
    @Fallback
    LockAdmin distlockLockAdmin(LockEngine engine) {
        return new DefaultLockAdmin(engine);
    }

    @Bean
    @Fallback
    DefaultLeaderElection distlockLeaderElection(LockEngine engine, BlockingLocks locks, FencingFactory fencings) {
        return new DefaultLeaderElection(engine, locks, fencings);
    }
}
