package io.github.distlock.autoconfigure;

import io.github.distlock.idempotency.IdempotencyTemplate;
import io.github.distlock.internal.method.AnnotationType;
import io.github.distlock.lock.LeaderElection;
import io.github.distlock.lock.Leadership;
import io.github.distlock.lock.LockAdmin;
import io.github.distlock.lock.LockTemplate;
import io.github.distlock.lua.LuaTemplate;
import io.github.distlock.stock.CheckoutTemplate;
import io.github.distlock.stock.StockAdmin;
import io.github.distlock.stock.StockTemplate;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.aop.support.AopUtils;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Fallback;
import org.springframework.context.annotation.Lazy;
import org.springframework.core.log.LogAccessor;

/** With {@code distlock.enabled=false} the templates can still be injected, but every call of one fails. Nobody leads. */
@Configuration(proxyBeanMethods = false)
@Conditional(Enabled.Not.class)
@Lazy(false)
class DisabledConfiguration {
    DisabledConfiguration() {
        new LogAccessor(DistlockAutoConfiguration.class)
                .warn(
                        "distlock.enabled is false: @DistributedLock methods run unlocked, @Idempotent methods run every time, nobody is elected leader, and @AtomicLua methods and the templates fail.");
        AdvisorConfiguration.ANNOTATIONS.forEach(annotation -> annotation.useIfWoven(annotation::whenDisabled));
    }

    @Bean
    @Fallback
    LockTemplate distlockLockTemplate() {
        return failing(LockTemplate.class);
    }

    @Bean
    @Fallback
    LockAdmin distlockLockAdmin() {
        return failing(LockAdmin.class);
    }

    @Bean
    @Fallback
    LeaderElection distlockLeaderElection() {
        return (options, work) -> new Leadership() {
            @Override
            public boolean isLeader() {
                return false;
            }

            @Override
            public void close() {}
        };
    }

    @Bean
    @Fallback
    LuaTemplate distlockLuaTemplate() {
        return failing(LuaTemplate.class);
    }

    @Bean
    @Fallback
    StockTemplate distlockStockTemplate() {
        return failing(StockTemplate.class);
    }

    @Bean
    @Fallback
    StockAdmin distlockStockAdmin() {
        return failing(StockAdmin.class);
    }

    @Bean
    @Fallback
    CheckoutTemplate distlockCheckoutTemplate() {
        return failing(CheckoutTemplate.class);
    }

    @Bean
    @Fallback
    IdempotencyTemplate distlockIdempotencyTemplate() {
        return failing(IdempotencyTemplate.class);
    }

    private static <T> T failing(Class<T> template) {
        return ProxyFactory.getProxy(template, (org.aopalliance.intercept.MethodInterceptor) call -> {
            if (AopUtils.isToStringMethod(call.getMethod())) {
                return "disabled " + template.getSimpleName();
            }
            throw AnnotationType.disabled(
                    template.getSimpleName() + "." + call.getMethod().getName());
        });
    }
}
