package io.github.distlock.autoconfigure;

import io.github.distlock.idempotency.Idempotent;
import io.github.distlock.internal.idempotency.IdempotentAspect;
import io.github.distlock.internal.lock.LockAspect;
import io.github.distlock.internal.lua.LuaAspect;
import io.github.distlock.internal.lua.ScriptsLast;
import io.github.distlock.internal.method.ComposedAdvisor;
import io.github.distlock.internal.method.FunctionAdvisor;
import io.github.distlock.internal.method.Interceptor;
import io.github.distlock.internal.method.MethodAspect;
import io.github.distlock.internal.method.SubclassCheck;
import io.github.distlock.lock.DistributedLock;
import io.github.distlock.lua.AtomicLua;
import java.lang.annotation.Annotation;
import java.util.List;
import java.util.Map;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Lazy;
import org.springframework.context.annotation.Role;
import org.springframework.core.type.AnnotatedTypeMetadata;
import org.springframework.core.type.MethodMetadata;
import org.springframework.util.ClassUtils;

/**
 * The aspects as beans, for Spring's proxies. With distlock off they get no interceptor. They are never lazy, since the first
 * annotated call may come during shutdown, when no bean can be made.
 */
@Configuration(proxyBeanMethods = false)
class AspectConfiguration {

    static final Map<Class<? extends Annotation>, Class<?>> ASPECTS = Map.of(
            DistributedLock.class, LockAspect.class,
            AtomicLua.class, LuaAspect.class,
            Idempotent.class, IdempotentAspect.class);

    @Bean
    @Lazy(false)
    @Conditional(NotWoven.class)
    LockAspect distlockLockAspect(ObjectProvider<Interceptor<DistributedLock, ?>> interceptor) {
        return with(new LockAspect(), interceptor);
    }

    @Bean
    @Lazy(false)
    @Conditional(NotWoven.class)
    LuaAspect distlockLuaAspect(ObjectProvider<Interceptor<AtomicLua, ?>> interceptor) {
        return with(new LuaAspect(), interceptor);
    }

    @Bean
    @Lazy(false)
    @Conditional(NotWoven.class)
    IdempotentAspect distlockIdempotentAspect(ObjectProvider<Interceptor<Idempotent, ?>> interceptor) {
        return with(new IdempotentAspect(), interceptor);
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static ComposedAdvisor distlockComposedLock() {
        return new ComposedAdvisor(DistributedLock.class, LockAspect.class, "lockComposed");
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static ComposedAdvisor distlockComposedIdempotent() {
        return new ComposedAdvisor(Idempotent.class, IdempotentAspect.class, "runOnceComposed");
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static ComposedAdvisor distlockComposedRecord() {
        return new ComposedAdvisor(Idempotent.class, LuaAspect.class, "recordComposed");
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static ComposedAdvisor distlockComposedScript() {
        return new ComposedAdvisor(AtomicLua.class, LuaAspect.class, "runComposed");
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static FunctionAdvisor distlockFunctionAdvisor() {
        return new FunctionAdvisor(ASPECTS.entrySet().stream()
                .filter(each -> !MethodAspect.isWoven(each.getValue()))
                .<Class<? extends Annotation>>map(Map.Entry::getKey)
                .toList());
    }

    @Bean
    static ScriptsLast distlockScriptsLast() {
        return new ScriptsLast();
    }

    @Bean
    static SubclassCheck distlockSubclassCheck() {
        return new SubclassCheck(List.of(DistributedLock.class, AtomicLua.class, Idempotent.class));
    }

    private static <A extends Annotation, T extends MethodAspect<A>> T with(
            T aspect, ObjectProvider<Interceptor<A, ?>> interceptor) {
        aspect.use(interceptor.getIfAvailable());
        return aspect;
    }

    /** A woven aspect that was also a bean would apply twice. */
    static final class NotWoven implements Condition {
        @Override
        public boolean matches(ConditionContext context, AnnotatedTypeMetadata bean) {
            return !MethodAspect.isWoven(
                    ClassUtils.resolveClassName(((MethodMetadata) bean).getReturnTypeName(), context.getClassLoader()));
        }
    }
}
