package io.github.distlock.internal.idempotency;

import io.github.distlock.idempotency.Idempotent;
import io.github.distlock.internal.method.MethodAspect;
import org.aspectj.lang.ProceedingJoinPoint;
import org.aspectj.lang.annotation.Around;
import org.aspectj.lang.annotation.Aspect;
import org.jspecify.annotations.Nullable;

/** Weaves {@link Idempotent}. Applications name it in their {@code aop.xml}. */
@Aspect
public class IdempotentAspect extends MethodAspect {
    private static final String A = "io.github.distlock.idempotency.Idempotent";

    @Around("execution(@(" + A + " || @(" + A + " || @(" + A + " || @" + A + " *) *) *) * *(..))")
    public @Nullable Object advise(ProceedingJoinPoint joinPoint) {
        return intercept(joinPoint);
    }
}
