package io.github.distlock.autoconfigure;

import io.github.distlock.idempotency.IdempotencyTemplate;
import io.github.distlock.idempotency.Idempotent;
import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.idempotency.DefaultIdempotencyTemplate;
import io.github.distlock.internal.idempotency.DefaultUnless;
import io.github.distlock.internal.idempotency.IdempotencyProperties;
import io.github.distlock.internal.idempotency.IdempotentAnnotation;
import io.github.distlock.internal.idempotency.IdempotentCalls;
import io.github.distlock.internal.idempotency.IdempotentMethodTemplate;
import io.github.distlock.internal.idempotency.RecordStores;
import io.github.distlock.internal.idempotency.RecordTable;
import io.github.distlock.internal.idempotency.RedisRecords;
import io.github.distlock.internal.idempotency.result.Results;
import io.github.distlock.internal.jdbc.JdbcProperties;
import io.github.distlock.internal.jdbc.Table;
import io.github.distlock.internal.lua.LuaProperties;
import io.github.distlock.internal.method.Interceptor;
import io.github.distlock.internal.mutex.Mutex;
import io.github.distlock.internal.redis.Redis;
import io.github.distlock.internal.transaction.Transactions;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.ConfigurableBeanFactory;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Fallback;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Lazy;

/** Idempotent calls: their stores, the annotation and the template. */
@Configuration(proxyBeanMethods = false)
@EnableConfigurationProperties(IdempotencyProperties.class)
@Import(IdempotentMethodTemplate.class)
class IdempotencyConfiguration {
    @Bean
    IdempotentCalls distlockIdempotentCalls(
            Redis redis,
            Mutex.Provider locks,
            Transactions transactions,
            LuaProperties lua,
            DistlockProperties distlock,
            RedisProperties server,
            Scheduler scheduler) {
        RedisRecords records = new RedisRecords(redis, lua.timeout(), distlock.acceptsLoss(server), scheduler);
        return new IdempotentCalls(records, locks, transactions, scheduler);
    }

    @Bean
    @ConditionalOnClass(name = JdbcConfiguration.SPRING_JDBC)
    RecordTable distlockRecordTable(Table.Settings settings) {
        return new RecordTable(settings);
    }

    @Bean
    RecordStores distlockRecordStores(
            IdempotencyProperties idempotency,
            ObjectProvider<RecordTable> table,
            JdbcProperties jdbc,
            BeanFactory beans) {
        return new RecordStores(idempotency.store(), table.getIfAvailable(), jdbc, beans);
    }

    @Bean
    Results distlockResults(IdempotencyProperties idempotency, BeanFactory beans) {
        return new Results(beans, idempotency.storeHiddenFields());
    }

    @Bean
    DefaultUnless distlockDefaultUnless(IdempotencyProperties idempotency) {
        return new DefaultUnless(idempotency.unless());
    }

    @Bean
    Interceptor<Idempotent, ?> distlockIdempotentInterceptor(
            IdempotentMethodTemplate template, ConfigurableBeanFactory beans) {
        return new Interceptor<>(new IdempotentAnnotation(), template, beans);
    }

    @Bean
    @Fallback
    @Lazy(false)
    IdempotencyTemplate distlockIdempotencyTemplate(
            IdempotentCalls calls,
            Results results,
            RecordStores stores,
            DefaultUnless unless,
            Transactions transactions) {
        return new DefaultIdempotencyTemplate(calls, results, stores, unless, transactions);
    }
}
