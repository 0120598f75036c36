package io.github.distlock.internal.lua;

import io.github.distlock.internal.method.MethodAspect;
import io.github.distlock.lua.AtomicLua;
import org.aspectj.lang.ProceedingJoinPoint;
import org.aspectj.lang.annotation.Around;
import org.aspectj.lang.annotation.Aspect;
import org.jspecify.annotations.Nullable;

/** Weaves {@link AtomicLua}. Applications name it in their {@code aop.xml}. */
@Aspect
public class LuaAspect extends MethodAspect {
    private static final String A = "io.github.distlock.lua.AtomicLua";

    @Around("execution(@(" + A + " || @(" + A + " || @(" + A + " || @" + A
            + " *) *) *) * *(..)) && !within(@io.github.distlock.lua.LuaScripts *)")
    public @Nullable Object advise(ProceedingJoinPoint joinPoint) {
        return intercept(joinPoint);
    }
}
