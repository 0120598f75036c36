package io.github.distlock.internal.lua;

import io.github.distlock.internal.method.MethodAspect;
import io.github.distlock.lua.AtomicLua;
import org.aspectj.lang.ProceedingJoinPoint;
import org.aspectj.lang.annotation.Around;
import org.aspectj.lang.annotation.Aspect;
import org.jspecify.annotations.Nullable;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;

/** Applies {@link AtomicLua} to a bean's method. It stands in for the body, so {@link ScriptsLast} puts it last. */
@Aspect
@Order(Ordered.LOWEST_PRECEDENCE)
public class LuaAspect extends MethodAspect<AtomicLua> {
    @Around("execution(@io.github.distlock.lua.AtomicLua * *(..)) && !within(@io.github.distlock.lua.LuaScripts *)")
    public @Nullable Object run(ProceedingJoinPoint joinPoint) {
        return intercept(joinPoint);
    }
}
