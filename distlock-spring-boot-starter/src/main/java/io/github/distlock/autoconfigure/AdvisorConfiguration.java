package io.github.distlock.autoconfigure;

import io.github.distlock.idempotency.Idempotent;
import io.github.distlock.internal.idempotency.BodyAdvice;
import io.github.distlock.internal.idempotency.IdempotentAnnotation;
import io.github.distlock.internal.lock.LockAnnotation;
import io.github.distlock.internal.lua.LuaAnnotation;
import io.github.distlock.internal.method.AnnotationAdvisor;
import io.github.distlock.internal.method.AnnotationAdvisor.Position;
import io.github.distlock.internal.method.AnnotationType;
import io.github.distlock.internal.method.BeanChecks;
import io.github.distlock.internal.method.FunctionAdvisor;
import io.github.distlock.internal.method.InnermostAdvisors;
import io.github.distlock.internal.method.Interceptor;
import io.github.distlock.lock.DistributedLock;
import io.github.distlock.lua.AtomicLua;
import java.util.List;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Role;
import org.springframework.core.env.Environment;

/** The annotations' advisors, for Spring's proxies. They are there even with distlock off, and then find no interceptor. */
@Configuration(proxyBeanMethods = false)
@Import(InnermostAdvisors.class)
class AdvisorConfiguration {
    static final List<AnnotationType<?>> ANNOTATIONS =
            List.of(new LockAnnotation(), new LuaAnnotation(), new IdempotentAnnotation());

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static AnnotationAdvisor distlockLockAdvisor(ObjectProvider<Interceptor<DistributedLock, ?>> interceptor) {
        return AnnotationAdvisor.of(new LockAnnotation(), Position.BY_ORDER, interceptor);
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static AnnotationAdvisor distlockLuaAdvisor(ObjectProvider<Interceptor<AtomicLua, ?>> interceptor) {
        return AnnotationAdvisor.of(new LuaAnnotation(), Position.IN_PLACE_OF_BODY, interceptor);
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static AnnotationAdvisor distlockIdempotentAdvisor(ObjectProvider<Interceptor<Idempotent, ?>> interceptor) {
        return AnnotationAdvisor.of(new IdempotentAnnotation(), Position.BY_ORDER, interceptor);
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static AnnotationAdvisor distlockRecordAdvisor() {
        return new AnnotationAdvisor(new IdempotentAnnotation(), Position.AROUND_BODY, BodyAdvice::applyTo);
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static FunctionAdvisor distlockFunctionAdvisor() {
        return new FunctionAdvisor(ANNOTATIONS);
    }

    @Bean
    static BeanChecks distlockBeanChecks(Environment environment) {
        return new BeanChecks(ANNOTATIONS, Enabled.in(environment));
    }
}
