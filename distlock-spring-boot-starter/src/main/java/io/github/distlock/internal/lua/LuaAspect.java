package io.github.distlock.internal.lua;

import io.github.distlock.AspectOrder;
import io.github.distlock.internal.method.Invocation;
import io.github.distlock.internal.method.MethodAspect;
import io.github.distlock.internal.method.Pointcuts;
import io.github.distlock.lua.AtomicLua;
import org.aspectj.lang.ProceedingJoinPoint;
import org.aspectj.lang.annotation.Around;
import org.aspectj.lang.annotation.Aspect;
import org.jspecify.annotations.Nullable;
import org.springframework.core.annotation.Order;

/**
 * Applies {@link AtomicLua} to a bean's method. It stands in for the body, so {@link ScriptsLast} puts it last, and so does the
 * precedence in an application's {@code aop.xml}. That makes it the place for any other advice that must be innermost.
 */
@Aspect
@Order(AspectOrder.LUA)
public class LuaAspect extends MethodAspect<AtomicLua> {
    /** It is outside {@link #run}, since {@link ScriptsLast} goes by their names and AspectJ by their places. */
    @Around("execution(@io.github.distlock.idempotency.Idempotent * *(..))")
    public @Nullable Object record(ProceedingJoinPoint joinPoint) {
        return new Invocation(joinPoint).proceedInnermost();
    }

    @Around(Pointcuts.COMPOSED_IDEMPOTENT)
    public @Nullable Object recordComposed(ProceedingJoinPoint joinPoint) {
        return new Invocation(joinPoint).proceedInnermost();
    }

    @Around("execution(@io.github.distlock.lua.AtomicLua * *(..)) && !within(@io.github.distlock.lua.LuaScripts *)")
    public @Nullable Object run(ProceedingJoinPoint joinPoint) {
        return intercept(joinPoint);
    }

    @Around(Pointcuts.COMPOSED_SCRIPT + " && !within(@io.github.distlock.lua.LuaScripts *)")
    public @Nullable Object runComposed(ProceedingJoinPoint joinPoint) {
        return intercept(joinPoint);
    }
}
