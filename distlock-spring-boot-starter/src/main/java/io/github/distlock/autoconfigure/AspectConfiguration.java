package io.github.distlock.autoconfigure;

import io.github.distlock.idempotency.Idempotent;
import io.github.distlock.internal.idempotency.IdempotentAspect;
import io.github.distlock.internal.idempotency.IdempotentSpec;
import io.github.distlock.internal.lock.LockAspect;
import io.github.distlock.internal.lock.LockSpec;
import io.github.distlock.internal.lua.LuaAspect;
import io.github.distlock.internal.lua.LuaSpec;
import io.github.distlock.internal.lua.ScriptsLast;
import io.github.distlock.internal.method.MethodAspect;
import io.github.distlock.internal.method.Specs;
import io.github.distlock.lock.DistributedLock;
import io.github.distlock.lua.AtomicLua;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Lazy;
import org.springframework.core.type.AnnotatedTypeMetadata;
import org.springframework.core.type.MethodMetadata;
import org.springframework.util.ClassUtils;

/**
 * The aspects as beans, for Spring's proxies. With distlock off they get no specs. They are never lazy, since the first
 * annotated call may come during shutdown, when no bean can be made.
 */
@Configuration(proxyBeanMethods = false)
class AspectConfiguration {
    @Bean
    @Lazy(false)
    @Conditional(NotWoven.class)
    LockAspect distlockLockAspect(ObjectProvider<Specs<DistributedLock, LockSpec>> specs) {
        return with(new LockAspect(), specs);
    }

    @Bean
    @Lazy(false)
    @Conditional(NotWoven.class)
    LuaAspect distlockLuaAspect(ObjectProvider<Specs<AtomicLua, LuaSpec>> specs) {
        return with(new LuaAspect(), specs);
    }

    @Bean
    @Lazy(false)
    @Conditional(NotWoven.class)
    IdempotentAspect distlockIdempotentAspect(ObjectProvider<Specs<Idempotent, IdempotentSpec>> specs) {
        return with(new IdempotentAspect(), specs);
    }

    @Bean
    static ScriptsLast distlockScriptsLast() {
        return new ScriptsLast();
    }

    private static <S, A extends MethodAspect<S>> A with(A aspect, ObjectProvider<? extends Specs<?, S>> specs) {
        aspect.use(specs.getIfAvailable());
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
