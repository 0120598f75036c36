package io.github.distlock.autoconfigure;

import io.github.distlock.idempotency.IdempotencyTemplate;
import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.idempotency.DefaultIdempotencyTemplate;
import io.github.distlock.internal.idempotency.IdempotentCalls;
import io.github.distlock.internal.idempotency.RecordStores;
import io.github.distlock.internal.idempotency.Records;
import io.github.distlock.internal.idempotency.result.Results;
import io.github.distlock.internal.jdbc.RecordTable;
import io.github.distlock.internal.lock.caller.BlockingLocks;
import io.github.distlock.internal.lock.engine.LockEngine;
import io.github.distlock.internal.lock.transaction.Transactions;
import io.github.distlock.internal.redis.Redis;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Fallback;
import org.springframework.context.annotation.Lazy;

/** What the annotation and the template for idempotent calls share, and the template. */
@Configuration(proxyBeanMethods = false)
class IdempotencyConfiguration {

    @Bean
    IdempotentCalls distlockIdempotentCalls(
            Redis redis,
            LockEngine engine,
            BlockingLocks locks,
            Transactions transactions,
            Settings settings,
            Scheduler scheduler) {
        Records records = new Records(redis, settings.distlock().lua().timeout(), scheduler);
        return new IdempotentCalls(records, engine, locks, transactions, scheduler);
    }

    @Bean
    Results distlockResults(ConfigurableListableBeanFactory beans) {
        return new Results(beans);
    }

    @Bean
    RecordStores distlockRecordStores(Settings settings, ObjectProvider<RecordTable> table, BeanFactory beans) {
        return new RecordStores(settings.idempotencyStore(), table.getIfAvailable(), beans);
    }

    @Bean
    @Fallback
    @Lazy(false)
    IdempotencyTemplate distlockIdempotencyTemplate(
            IdempotentCalls calls, Results results, RecordStores stores, Transactions transactions) {
        return new DefaultIdempotencyTemplate(calls, results, stores, transactions);
    }
}
