package io.github.distlock.autoconfigure;

import io.github.distlock.idempotency.Idempotent;
import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.idempotency.IdempotentAspect;
import io.github.distlock.internal.idempotency.IdempotentCalls;
import io.github.distlock.internal.idempotency.IdempotentMethodTemplate;
import io.github.distlock.internal.idempotency.RecordStores;
import io.github.distlock.internal.idempotency.result.Results;
import io.github.distlock.internal.lock.LockAspect;
import io.github.distlock.internal.lock.LockMethodTemplate;
import io.github.distlock.internal.lock.caller.BlockingLocks;
import io.github.distlock.internal.lock.caller.FutureLocks;
import io.github.distlock.internal.lock.caller.ReactiveLocks;
import io.github.distlock.internal.lock.engine.LockEngine;
import io.github.distlock.internal.lock.fence.Fences;
import io.github.distlock.internal.lock.transaction.Transactions;
import io.github.distlock.internal.lua.LuaAspect;
import io.github.distlock.internal.lua.LuaMethodTemplate;
import io.github.distlock.internal.lua.ScriptRunner;
import io.github.distlock.internal.method.BeanChecks;
import io.github.distlock.internal.method.Interceptor;
import io.github.distlock.internal.method.MethodAspect;
import io.github.distlock.internal.method.MethodTemplate;
import io.github.distlock.internal.method.StartupChecks;
import io.github.distlock.lock.DistributedLock;
import io.github.distlock.lua.AtomicLua;
import java.lang.annotation.Annotation;
import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.util.function.SingletonSupplier;

/** Each annotation's interceptor with its template, and the checks at start-up. */
@Configuration(proxyBeanMethods = false)
class AnnotationsConfiguration {

    private final ConfigurableListableBeanFactory beans;

    AnnotationsConfiguration(ConfigurableListableBeanFactory beans) {
        this.beans = beans;
    }

    @Bean
    Interceptor<DistributedLock, ?> distlockLockInterceptor(
            LockEngine engine,
            BlockingLocks locks,
            FutureLocks futures,
            Fences fences,
            Settings settings,
            Scheduler scheduler) {
        Duration endTimeout = settings.distlock().lock().watchdogTimeout();
        Supplier<ReactiveLocks> reactive = SingletonSupplier.of(() -> new ReactiveLocks(engine, scheduler, endTimeout));
        return interceptor(
                DistributedLock.class,
                LockAspect.class,
                new LockMethodTemplate(engine, locks, futures, reactive, fences));
    }

    @Bean
    Interceptor<AtomicLua, ?> distlockLuaInterceptor(ScriptRunner runner) {
        return interceptor(AtomicLua.class, LuaAspect.class, new LuaMethodTemplate(runner));
    }

    @Bean
    Interceptor<Idempotent, ?> distlockIdempotentInterceptor(
            IdempotentCalls calls, Results results, RecordStores stores, Transactions transactions) {
        return interceptor(
                Idempotent.class,
                IdempotentAspect.class,
                new IdempotentMethodTemplate(calls, results, stores, transactions));
    }

    @Bean
    static BeanChecks distlockBeanChecks() {
        return new BeanChecks(AspectConfiguration.ASPECTS);
    }

    @Bean
    StartupChecks distlockStartupChecks(List<Interceptor<?, ?>> interceptors, BeanChecks checks) {
        return new StartupChecks(interceptors, checks, beans);
    }

    private <A extends Annotation> Interceptor<A, ?> interceptor(
            Class<A> annotation, Class<? extends MethodAspect<A>> aspect, MethodTemplate<A, ?> template) {
        Interceptor<A, ?> interceptor = new Interceptor<>(annotation, template, beans);
        MethodAspect.useIfWoven(aspect, interceptor);
        return interceptor;
    }
}
